//! Making an AiDecision in the user's name, and waiting until it has been weighed.

use forgeyard_crds::{AiDecision, AiDecisionSpec, Decider, DecisionTarget};
use forgeyard_domain::{
    digest::Digest,
    lifecycle::{Action, Rating},
    reason::Reason,
    step::RunKind,
};
use jiff::Timestamp;
use k8s_openapi::{
    api::authentication::v1::SelfSubjectReview,
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference},
};
use kube::{Api, Resource, ResourceExt, api::PostParams};

use crate::{
    cluster::{Cluster, created_by_cli, name_prefix},
    error::CliError,
};

#[derive(Default)]
pub(crate) struct Remarks {
    pub(crate) rating: Option<Rating>,
    pub(crate) comment: Option<String>,
    pub(crate) link: Option<String>,
}

/// Gives its name, if it counted. It goes when its target does.
pub(crate) async fn make(
    cluster: &Cluster,
    (kind, target): (RunKind, &ObjectMeta),
    action: Action,
    digest: Option<Digest>,
    Remarks { rating, comment, link }: Remarks,
) -> Result<String, CliError> {
    let name = target.name.clone().unwrap_or_default();
    let review = Api::all(cluster.client.clone()).create(&PostParams::default(), &SelfSubjectReview::default()).await?;
    let by = Decider { user: review.status.and_then(|status| status.user_info?.username).unwrap_or_default() };
    let spec = AiDecisionSpec {
        target: DecisionTarget { kind, name: name.clone() },
        action,
        digest,
        by,
        rating,
        comment,
        link,
    };
    let mut decision =
        created_by_cli(AiDecision::new("", spec), name_prefix(&action.to_string().to_lowercase(), &name));
    let (api_version, uid) = (AiDecision::api_version(&()).into(), target.uid.clone().unwrap_or_default());
    decision.owner_references_mut().push(OwnerReference {
        api_version,
        kind: kind.to_string(),
        name,
        uid,
        ..Default::default()
    });
    let decision = cluster.api().create(&PostParams::default(), &decision).await?;
    let decision = cluster.follow(decision, AiDecision::succeeded, Timestamp::now()).await?;
    match decision.succeeded().filter(|condition| condition.reason != Reason::Succeeded) {
        Some(refusal) => Err(CliError::NotCounted(refusal.reason.because(&refusal.message))),
        None => Ok(decision.name_any()),
    }
}

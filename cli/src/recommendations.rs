//! Listing recommendations, and deciding on one.

use forgeyard_crds::{AiDecision, AiDecisionSpec, AiTask, Decider, DecisionTarget, Lifecycle, TargetKind};
use forgeyard_domain::{
    lifecycle::{Action, LifecycleState, Rating},
    reason::Reason,
};
use jiff::Timestamp;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::{
    Api, Resource, ResourceExt,
    api::{ListParams, PostParams},
};
use serde::Serialize;
use serde_json::json;

use crate::{
    args::Decide,
    cluster::{Cluster, name_prefix},
    error::CliError,
    output::{Report, Table},
    tasks,
};

pub(crate) async fn list(
    cluster: &Cluster,
    everywhere: bool,
    state: Option<LifecycleState>,
) -> Result<Table, CliError> {
    let api = if everywhere { Api::<AiTask>::all(cluster.client.clone()) } else { cluster.api() };
    let (mut found, mut page) = (Vec::new(), ListParams::default().limit(200));
    loop {
        let listed = api.list(&page).await?;
        for task in &listed.items {
            let (Some(it), Some(lifecycle)) = (task.recommendation(), task.lifecycle()) else { continue };
            found.extend(state.is_none_or(|state| state == lifecycle.state).then(|| {
                json!({
                    "namespace": task.namespace(), "task": task.name_any(), "state": lifecycle.state,
                    "provider": it.provenance.provider, "confidence": it.confidence,
                    "generatedAt": it.provenance.generated_at, "summary": it.summary, "id": it.id,
                })
            }));
        }
        page.continue_token = listed.metadata.continue_.filter(|token| !token.is_empty());
        if page.continue_token.is_none() {
            break;
        }
    }
    found.sort_by(|a, b| b["id"].as_str().cmp(&a["id"].as_str()));
    let columns = ["namespace", "task", "state", "provider", "confidence", "generatedAt", "summary"];
    Ok(Table::of(&columns[usize::from(!everywhere)..], found, "There are no such recommendations."))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Decided {
    decision: String,
    task: String,
    lifecycle: Option<Lifecycle>,
    /// For an Apply.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    next_steps: Vec<String>,
}

pub(crate) async fn decide(
    cluster: &Cluster,
    action: Action,
    asked: Decide,
    rating: Option<Rating>,
) -> Result<Report, CliError> {
    let task = tasks::get(cluster, &asked.task).await?;
    let name = task.name_any();
    let absent = || CliError::NotCounted(Reason::WrongState.because(format!("AiTask {name} has no recommendation.")));
    let digest = asked.digest.or(task.recommendation().map(|it| it.digest())).ok_or_else(absent)?;
    let review = Api::all(cluster.client.clone()).create(&PostParams::default(), &SelfSubjectReview::default()).await?;
    let spec = AiDecisionSpec {
        target: DecisionTarget { kind: TargetKind::AiTask, name: name.clone() },
        action,
        digest: Some(digest),
        by: Decider { user: review.status.and_then(|status| status.user_info?.username).unwrap_or_default() },
        rating,
        comment: asked.comment,
        link: asked.link.clone(),
    };
    let mut decision = AiDecision::new("", spec);
    let prefix = name_prefix(&action.to_string().to_lowercase(), &name);
    (decision.metadata.name, decision.metadata.generate_name) = (None, Some(prefix));
    decision.owner_references_mut().extend(task.owner_ref(&()));
    let decision = cluster.api().create(&PostParams::default(), &decision).await?;
    let decision = cluster.follow(decision, AiDecision::succeeded, Timestamp::now()).await?;
    if let Some(refusal) = decision.succeeded().filter(|condition| condition.reason != Reason::Succeeded) {
        return Err(CliError::NotCounted(refusal.reason.because(&refusal.message)));
    }

    let mut answer = tasks::answer(tasks::get(cluster, &name).await?)?;
    let state = answer.lifecycle.as_ref().map(|lifecycle| lifecycle.state.to_string()).unwrap_or_default();
    let mut lines = vec![match rating {
        Some(rating) => format!("aitask/{name} is rated {rating}."),
        None => format!("aitask/{name} is {state}."),
    }];
    lines.extend(asked.link.map(|link| format!("Linked: {link}")));
    let mut next_steps = Vec::new();
    if action == Action::Apply {
        if answer.recommendation.withheld.is_some() {
            tasks::read_more(cluster, &mut answer).await;
        }
        let decisions = answer.lifecycle.iter().flat_map(|lifecycle| &lifecycle.decisions);
        let warnings = decisions.filter_map(|it| Some((&it.user, it.rating.filter(|rating| rating.bars_reuse())?)));
        lines.extend(warnings.map(|(user, rating)| format!("Warning: {user} rated it {rating}.")));
        next_steps.extend(answer.recommendation.failures.iter().map(|failure| failure.next_step.clone()));
        lines.extend(next_steps.iter().map(|step| format!("Next: {step}")));
        lines.push("Nothing was run or changed for you.".to_owned());
    }
    Ok(Report::of(
        &Decided { decision: decision.name_any(), task: name, lifecycle: answer.lifecycle, next_steps },
        lines,
    ))
}

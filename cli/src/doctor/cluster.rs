//! The checks that any user can make of the API server: that it answers, has an installation, and lets them work.

use std::time::Duration;

use forgeyard_client::{
    ClientError, Cluster,
    broker::{Broker, READER},
};
use forgeyard_domain::{
    doctor::{Check, CheckId},
    text::{duration, listed},
};
use http::{Request, header::DATE};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use k8s_openapi::{
    api::{
        authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec},
        coordination::v1::{Lease, LeaseSpec},
    },
    apimachinery::pkg::version::Info,
};
use kube::{Api, api::PostParams, client::Body};

use super::unread;
use crate::args::ClusterArgs;

const LEAST_MINOR: u32 = 33;
const LEASE: &str = "forgeyard-operator";
/// The operator's node and the API server each have their own clock.
const LEEWAY_SECONDS: i64 = 15;
const INSTALL: &str =
    "Run `helm install forgeyard-ai charts/forgeyard-ai --namespace forgeyard-ai --create-namespace`.";

pub(super) struct Reached {
    pub(super) cluster: Cluster,
    pub(super) check: Check,
    /// By the API server's clock, since a laptop's may be minutes out.
    pub(super) now: Timestamp,
}

pub(super) async fn reach(args: &ClusterArgs, limit: Duration) -> Result<Reached, Box<Check>> {
    let (id, works) = (CheckId::Cluster, "Make `kubectl auth whoami` work, or pass --context.");
    let failure = match tokio::time::timeout(limit, greet(args)).await {
        Ok(Ok(reached)) => return Ok(reached),
        Ok(Err(ClientError::NoCluster(why))) => id.fail(
            format!("No cluster is configured: {why}."),
            "Set KUBECONFIG, or pass --context. `forgeyard ai explain-failure FILE` needs no cluster.",
        ),
        Ok(Err(error)) => id.fail(format!("It cannot be used: {error}"), works),
        Err(_) => id.fail(format!("It did not answer in {}s.", limit.as_secs()), works),
    };
    Err(Box::new(failure))
}

async fn greet(args: &ClusterArgs) -> Result<Reached, ClientError> {
    let location = args.location("cli");
    let cluster = location.connect_with(location.config_without_retries().await?)?;
    let user = cluster.user().await?;
    let request = Request::get("/version").body(Body::empty()).map_err(kube::Error::HttpError)?;
    let response = cluster.client.send(request).await?;
    let date = response.headers().get(DATE).and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
    let version: Info = serde_json::from_slice(&response.into_body().collect_bytes().await?).unwrap_or_default();
    let said = format!("Kubernetes {} answers, and you are {user}.", version.git_version);
    // A hosted cluster's is such as 33+.
    let check = match version.minor.trim_end_matches('+').parse::<u32>() {
        Ok(minor) if minor < LEAST_MINOR => {
            CheckId::Cluster.fail(said, format!("Upgrade it to 1.{LEAST_MINOR} or later."))
        }
        _ => CheckId::Cluster.pass(said),
    };
    Ok(Reached { cluster, check, now: date.unwrap_or_else(Timestamp::now) })
}

/// With whether there is one to go on checking.
pub(super) async fn installation(cluster: &Cluster) -> (Check, bool) {
    let (id, namespace) = (CheckId::Installation, &cluster.install_namespace);
    let served = match cluster.client.list_api_group_resources("ai.forgeyard.dev/v1alpha1").await {
        Ok(served) => served.resources,
        Err(kube::Error::Api(status)) if status.code == 404 => {
            return (id.fail("Forgeyard AI is not installed: the cluster has none of its resources.", INSTALL), false);
        }
        Err(error) => return (unread(id, "the cluster's list of resources", &error), false),
    };
    let elsewhere = format!("If it is in another namespace, pass --install-namespace. If not: {INSTALL}");
    let kinds = forgeyard_crds::definitions().map(|definition| definition.spec.names.kind);
    let absent = listed(kinds.iter().filter(|kind| served.iter().all(|it| it.kind != **kind)), kinds.len());
    match cluster.trust().await {
        Ok(_) if absent.is_empty() => (id.pass(format!("It is in namespace {namespace}.")), true),
        Ok(_) => (id.fail(format!("The cluster does not serve {absent}."), super::crds::UPGRADE), true),
        Err(ClientError::Usage(_)) => (id.fail(format!("It is not in namespace {namespace}."), elsewhere), false),
        Err(ClientError::Refused { code: 403, .. }) => {
            let why =
                format!("It is not in namespace {namespace}, or you are in none of the chart's broker.callerGroups.");
            (id.fail(why, elsewhere), false)
        }
        Err(error) => (id.fail(format!("It could not be looked for: {error}"), "Try again."), false),
    }
}

pub(super) async fn operator(cluster: &Cluster, now: Timestamp) -> Check {
    match Api::<Lease>::namespaced(cluster.client.clone(), &cluster.install_namespace).get_opt(LEASE).await {
        Ok(lease) => leadership(lease.and_then(|it| it.spec).unwrap_or_default(), &cluster.install_namespace, now),
        Err(error) => unread(CheckId::Operator, "the operator's lease", &error),
    }
}

fn leadership(lease: LeaseSpec, namespace: &str, now: Timestamp) -> Check {
    let id = CheckId::Operator;
    let fix = format!("Look at `kubectl -n {namespace} describe deployment/forgeyard-ai-operator`, and at its logs.");
    let renewed = lease.renew_time.filter(|_| lease.holder_identity.is_some_and(|holder| !holder.is_empty()));
    let lasts = i64::from(lease.lease_duration_seconds.unwrap_or_default()) + LEEWAY_SECONDS;
    match renewed.map(|renewed| now.duration_since(renewed.0).as_secs().max(0)) {
        None => id.fail("None holds the lease, so no task moves.", fix),
        Some(age) if age > lasts => {
            id.fail(format!("Its lease was last renewed {} ago, so no task moves.", duration(age)), fix)
        }
        Some(age) => id.pass(format!("It renewed its lease {} ago.", duration(age))),
    }
}

pub(super) async fn access(cluster: &Cluster) -> Check {
    let (id, namespace) = (CheckId::Access, &cluster.namespace);
    if *namespace == cluster.install_namespace {
        return id.skip("The install namespace is never a tenant.", "Pass -n with a tenant's name, or -A.");
    }
    let creating = |group: &str, resource: &str| ResourceAttributes {
        namespace: Some(namespace.clone()),
        verb: Some("create".to_owned()),
        group: Some(group.to_owned()),
        resource: Some(resource.to_owned()),
        ..ResourceAttributes::default()
    };
    let token = ResourceAttributes {
        subresource: Some("token".to_owned()),
        name: Some("forgeyard-ai-reader".to_owned()),
        ..creating("", "serviceaccounts")
    };
    let role = format!("Ask for the ClusterRole forgeyard-ai-user, bound in namespace {namespace}, or pass -n.");
    match tokio::try_join!(may(cluster, creating("ai.forgeyard.dev", "aitasks")), may(cluster, token)) {
        Err(error) => unread(id, "your own rights", &error),
        Ok((false, _)) => id.warn("You may not create tasks here.", role),
        Ok((_, false)) => id.warn("You may create tasks here, but not upload files or read their records.", role),
        Ok(_) => match Broker::connect(cluster, namespace, &[READER]).await {
            Err(ClientError::NotPermitted(_)) => id.fail(
                "The namespace has no account forgeyard-ai-reader, which every tenant has.",
                format!("An admin can run `forgeyard ai enable {namespace}`. To check another namespace, pass -n."),
            ),
            // Whether the broker answers is its own check.
            Ok(_) | Err(ClientError::BrokerUnreachable(_)) => {
                id.pass("You may create tasks here, and read their records.")
            }
            Err(error) => id.fail(format!("A reader's token could not be had: {error}"), "Try again."),
        },
    }
}

async fn may(cluster: &Cluster, attributes: ResourceAttributes) -> kube::Result<bool> {
    let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), non_resource_attributes: None };
    let review = SelfSubjectAccessReview { spec, ..SelfSubjectAccessReview::default() };
    let review = Api::all(cluster.client.clone()).create(&PostParams::default(), &review).await?;
    Ok(review.status.is_some_and(|status| status.allowed))
}

#[cfg(test)]
mod tests {
    use forgeyard_domain::doctor::Status::{Fail, Pass};
    use serde_json::json;

    use super::*;

    #[test]
    fn an_operator_is_alive_only_while_it_holds_and_renews_its_lease() {
        let at = |holder: &str, now: &str| {
            let lease = json!({"holderIdentity": holder, "leaseDurationSeconds": 15, "renewTime": "2027-01-01T00:00:00.000000Z"});
            leadership(serde_json::from_value(lease).unwrap(), "n", format!("2027-01-01T00:{now}Z").parse().unwrap())
                .status
        };
        assert_eq!([at("a", "00:20"), at("a", "01:00"), at("", "00:01")], [Pass, Fail, Fail]);
    }
}

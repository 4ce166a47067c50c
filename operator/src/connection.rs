//! AiConnection: telling its author whether it works. The broker tries it, since only the broker reads Secrets.

use std::sync::Arc;

use forgeyard_crds::{AiConnection, AiConnectionStatus, conditions::Conditions};
use forgeyard_domain::reason::Reason;
use jiff::{SignedDuration, Timestamp};
use kube::{Api, ResourceExt};

use crate::{Operator, status, task::broker_unavailable};

pub(crate) async fn reconcile(
    connection: Arc<AiConnection>,
    operator: Arc<Operator>,
) -> kube::Result<Option<Timestamp>> {
    let checked = operator.broker.check_connection(&connection.name_any()).await;
    let (why, now) = (checked.unwrap_or_else(|error| broker_unavailable(&error.to_string())), Timestamp::now());
    let (generation, old) = (connection.metadata.generation.unwrap_or_default(), connection.status.as_ref());
    // A broker that restarts says nothing of a connection that it has tried.
    if why.reason != Reason::BrokerUnavailable || old.is_none_or(|old| old.observed_generation != generation) {
        let before = old.map_or(&[][..], |old| &old.conditions);
        let conditions = Conditions { before, generation, now, why: &why }.of_config();
        let new = AiConnectionStatus { observed_generation: generation, conditions };
        if status::write(&Api::all(operator.client.clone()), &*connection, old, &new).await? {
            status::announce_readiness(&operator.client, &*connection, before, &new.conditions);
        }
    }
    let pause = match why.reason {
        Reason::Ready => 300,
        // Neither reaches the service, which might lock an account that keeps failing.
        Reason::BrokerUnavailable | Reason::CredentialsUnavailable => 5,
        _ => 60,
    };
    Ok(Some(now + SignedDuration::from_secs(pause)))
}

//! Having the broker deliver each ended task's reports, and writing down what became of them.

use std::{collections::HashSet, time::Duration};

use forgeyard_crds::AiTask;
use forgeyard_domain::{reason::Reason, trigger::Delivery};
use forgeyard_service::{Turns, trace};
use futures::{StreamExt, channel::mpsc::UnboundedReceiver};
use kube::Api;
use kube_runtime::reflector::ObjectRef;
use parking_lot::Mutex;
use tracing::Instrument;

use crate::{Operator, broker::BrokerError, status};

const AT_ONCE: usize = 32;
/// A service that hangs must hold up only those who report to it.
const PER_TENANT: usize = 4;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
enum ReportError {
    #[error("{}", status::unquoted(.0))]
    Api(#[from] kube::Error),
    #[error("the broker cannot be used: {0}")]
    Broker(#[from] BrokerError),
}

/// Ended tasks are not cached, so each is followed until its reports have ended too.
pub(crate) async fn forever(operator: &Operator, due: UnboundedReceiver<ObjectRef<AiTask>>) {
    let (followed, turns) = (Mutex::new(HashSet::new()), Turns::new(AT_ONCE, PER_TENANT));
    let follow = async |task: ObjectRef<AiTask>| {
        let uid = task.extra.uid.clone();
        if !followed.lock().insert(uid.clone()) {
            return;
        }
        let mut pause = FIRST_PAUSE;
        loop {
            let turn = turns.turn(task.namespace.as_deref().unwrap_or_default()).await;
            let span = tracing::info_span!("ai.report", namespace = task.namespace, name = task.name);
            let span = trace::of_object(span, uid.as_deref());
            match deliver(operator, &task).instrument(span.clone()).await {
                Ok(true) => break,
                Ok(false) => {}
                Err(error) => span.in_scope(|| tracing::warn!(%task, %error, "cannot report")),
            }
            drop((turn, span));
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        followed.lock().remove(&uid);
    };
    due.for_each_concurrent(None, &follow).await;
}

/// Whether all have ended.
async fn deliver(operator: &Operator, task: &ObjectRef<AiTask>) -> Result<bool, ReportError> {
    let namespace = task.namespace.as_deref().unwrap_or_default();
    let api = Api::<AiTask>::namespaced(operator.client.clone(), namespace);
    let is_due = |found: &AiTask| found.metadata.uid == task.extra.uid && found.has_reports_due();
    let Some(found) = api.get_opt(&task.name).await?.filter(is_due) else { return Ok(true) };
    let old = found.status.clone().unwrap_or_default();
    let mut new = old.clone();
    new.reports = operator.broker.report(namespace, &task.name).await?;
    status::write(&api, &found, Some(&old), &new).await?;
    for (position, Delivery { connection, outcome, .. }) in new.reports.iter().enumerate() {
        let is_expected = matches!(
            outcome,
            Reason::Succeeded | Reason::NothingToReport | Reason::NoChangeProposal | Reason::Outdated | Reason::Folded
        );
        if !is_expected && old.reports.get(position).is_none_or(|old| old.outcome != *outcome) {
            let note = format!("The report through {connection} was not delivered. Read status.reports.");
            status::announce(&operator.client, &found, *outcome, note);
        }
    }
    Ok(new.reports.iter().all(|delivery| delivery.finished_at.is_some()))
}

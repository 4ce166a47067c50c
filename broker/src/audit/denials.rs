//! Recording what rules refused. The operator refuses most things without asking the broker, so they are read from status.

use forgeyard_crds::AiTask;
use forgeyard_domain::{audit::Event, reason::Reason};
use futures::{StreamExt, TryStreamExt};
use kube::{Api, ResourceExt, core::DeserializeGuard};
use kube_runtime::{WatchStreamExt, watcher};

use super::object;
use crate::{
    Broker,
    error::{BrokerError, retry},
};

pub(crate) async fn forever(broker: &Broker) {
    retry("record denials", || watch(broker)).await;
}

async fn watch(broker: &Broker) -> Result<(), BrokerError> {
    let api = Api::<DeserializeGuard<AiTask>>::all(broker.client.clone());
    let mut tasks = watcher(api, watcher::Config::default().page_size(100)).applied_objects().boxed();
    while let Some(task) = tasks.try_next().await? {
        let Ok(task) = task.0 else { continue };
        let denials = denials(&task);
        if denials.is_empty() {
            continue;
        }
        let Some(chain) = broker.chain(&task.namespace().unwrap_or_default()).await? else { continue };
        let run = broker.store.run(&chain.uid, &task.uid().unwrap_or_default());
        for (step, denial) in denials {
            run.once(&format!("denial-{step}"), broker.audit.record(&chain, denial)).await?;
        }
    }
    Ok(())
}

/// Each with its step. Step 0 is the task itself.
fn denials(task: &AiTask) -> Vec<(usize, Event)> {
    let attempts = task.status.as_ref().map_or(&[][..], |status| &status.attempts);
    let whole = task.succeeded().filter(|_| attempts.is_empty()).map(|end| (0, None, end.reason, &end.message));
    let each = (1..).zip(attempts).map(|(step, it)| (step, Some(it.provider.clone()), it.outcome, &it.message));
    let denied = whole.into_iter().chain(each).filter(|(_, _, reason, _)| is_denial(*reason));
    denied
        .map(|(step, provider, reason, message)| {
            (step, Event::Denial { task: Some(object(task)), provider, caller: None, reason, message: message.clone() })
        })
        .collect()
}

fn is_denial(reason: Reason) -> bool {
    match reason {
        // Nothing was forbidden: there was nothing to do, or nowhere to do it.
        Reason::NothingFailed | Reason::NoRoute | Reason::ProviderNotFound => false,
        Reason::SecretInEvidence | Reason::InvalidPolicy => true,
        _ => reason.is_refusal(),
    }
}

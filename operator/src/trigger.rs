//! AiTrigger: a task for each failure that the broker has seen.
//!
//! A task's name comes from its failure, so creating it twice makes one. It is created first and written down after.

mod decide;
mod expiry;

use std::{sync::Arc, time::Duration};

use forgeyard_crds::{AiTask, AiTrigger};
use forgeyard_domain::reason::{Problem, Reason};
use jiff::{SignedDuration, Timestamp};
use kube::{Api, ResourceExt, api::PostParams};
use kube_runtime::reflector::ObjectRef;

use self::decide::{Due, Observed};
pub(crate) use self::expiry::Expiries;
use crate::{
    Operator,
    cache::Waker,
    status,
    task::{NAMESPACE_LAG, Surroundings, broker_unavailable},
};

/// News wakes it sooner.
const LOOK_AGAIN: SignedDuration = SignedDuration::from_secs(30);
const RETRY_AFTER: SignedDuration = SignedDuration::from_secs(3);

pub(crate) async fn reconcile(trigger: Arc<AiTrigger>, operator: Arc<Operator>) -> kube::Result<Option<Timestamp>> {
    let (namespace, client) = (trigger.namespace().unwrap_or_default(), &operator.client);
    let Some(around) = Surroundings::of(&operator, &namespace) else {
        return Ok(Some(Timestamp::now() + NAMESPACE_LAG));
    };
    let allowed = around.policies().admit_task(trigger.spec.template.type_);
    let outlook = operator.broker.outlook(&trigger.uid().unwrap_or_default()).await;
    let outlook = outlook.map_err(|error| broker_unavailable(&error.to_string()));
    let (api, now) = (Api::namespaced(client.clone(), &namespace), Timestamp::now());
    let mut observed = Observed { trigger: (*trigger).clone(), allowed, outlook, now };
    if !observed.due().is_empty() {
        // A copy from before the last write would not count that write's tasks against maxPerHour.
        observed.trigger = api.get(&trigger.name_any()).await?;
        if observed.trigger.uid() != trigger.uid() {
            return Ok(None);
        }
    }
    let tasks = Api::namespaced(client.clone(), &namespace);
    let (mut done, mut rejection) = (Vec::new(), None);
    for Due { handled, task } in observed.due() {
        if let Some(task) = task
            && let Some(problem) = create(&tasks, &task).await?
        {
            rejection = Some(problem);
            break;
        }
        done.push(handled);
    }
    let (trigger, is_stuck) = (&observed.trigger, rejection.is_some() || observed.outlook.is_err());
    let new = observed.status(done, rejection);
    if status::write(&api, trigger, trigger.status.as_ref(), &new).await? {
        let before = trigger.status.as_ref().map_or(&[][..], |status| &status.conditions);
        status::announce_readiness(&operator.client, trigger, before, &new.conditions);
    }
    let expires = operator.expiries.expire(&tasks, trigger, now).await?;
    Ok(Some(expires.min(now + if is_stuck { RETRY_AFTER } else { LOOK_AGAIN })))
}

/// Gives the API server's refusal, if there is one.
async fn create(tasks: &Api<AiTask>, task: &AiTask) -> kube::Result<Option<Problem>> {
    let params = PostParams { field_manager: Some(crate::NAME.to_owned()), dry_run: false };
    match tasks.create(&params, task).await {
        Ok(_) => Ok(None),
        Err(kube::Error::Api(status)) if status.is_already_exists() => Ok(None),
        Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 422) => {
            Ok(Some(Reason::TaskRejected.because(&status.message)))
        }
        Err(error) => Err(error),
    }
}

pub(crate) async fn follow_news(operator: &Operator, waker: Waker<AiTrigger>) {
    loop {
        let news = if operator.cache.triggers.is_empty() { None } else { operator.broker.news().await.ok() };
        match news {
            Some(news) => {
                news.triggers.iter().for_each(|(namespace, name)| waker.wake(ObjectRef::new(name).within(namespace)))
            }
            None => tokio::time::sleep(Duration::from_millis(500)).await,
        }
    }
}

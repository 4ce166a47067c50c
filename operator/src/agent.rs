//! AiAgentRun: observe, decide, write the step down, and only then start it.

mod decide;

use std::sync::Arc;

use forgeyard_crds::{
    AiAgentRun, AiAgentRunStatus, AiTask, RunPhase,
    conditions::{self, SUCCEEDED},
};
use forgeyard_domain::{reason::Reason, step::RunKind};
use jiff::Timestamp;
use kube::{Api, ResourceExt};

use self::decide::{Observed, decide};
use crate::{
    Operator,
    metrics::News,
    status,
    task::{NAMESPACE_LAG, Surroundings},
    trace,
};

pub(crate) async fn reconcile(run: Arc<AiAgentRun>, operator: Arc<Operator>) -> kube::Result<Option<Timestamp>> {
    let (calls, namespace, now) = (&operator.calls, run.namespace().unwrap_or_default(), Timestamp::now());
    if calls.is_stale(&*run) {
        return Ok(None);
    }
    let Some(around) = Surroundings::of(&operator, &namespace) else { return Ok(Some(now + NAMESPACE_LAG)) };
    let decision = decide(
        &Observed {
            run: &run,
            policies: around.policies(),
            routes: &operator.cache.routes.state(),
            heard: &|key| calls.heard(key),
            as_task: &|task: &AiTask| around.decide(RunKind::AiAgentRun, task, now),
        },
        now,
    );

    let api = Api::namespaced(operator.client.clone(), &namespace);
    let wrote = status::write(&api, &*run, run.status.as_ref(), &decision.status).await?;
    let news = News::of_run(&run, &decision.status, now);
    operator.metrics.count(&news, &operator.cache.providers.state());
    if let Some(ending) = news.ending {
        let more = [("task_kind", &*news.kind.to_string()), ("gen_ai.operation.name", "invoke_agent")];
        trace::ended("ai.task", &*run, ending.reason, &more);
    }
    if let Some((turn, (number, _))) = run.turn().zip(run.open_step()) {
        around.report(&turn, decision.status.steps.get(number - 1).map_or(&[], |step| &step.attempts), now);
    }
    calls.set(&*run, run.request(), decision.call, decision.wake, wrote, &operator.cache.runs);
    if let Some((reason, note)) = transition(&run.status.clone().unwrap_or_default(), &decision.status) {
        status::announce(&operator.client, &*run, reason, note.to_owned());
    }
    Ok(decision.wake)
}

/// What is worth an Event. Messages are left out, since they can quote a server.
fn transition(old: &AiAgentRunStatus, new: &AiAgentRunStatus) -> Option<(Reason, &'static str)> {
    let note = match new.phase.filter(|phase| old.phase != Some(*phase))? {
        RunPhase::Planned | RunPhase::Running | RunPhase::Paused => return None,
        RunPhase::AwaitingApproval => "An action waits for a person. Read status.pendingAction.",
        RunPhase::Completed => "The run has ended. Read status.recommendation.",
        RunPhase::Failed | RunPhase::Cancelled => "The run was stopped. Read its Succeeded condition.",
    };
    Some((conditions::find(&new.conditions, SUCCEEDED)?.reason, note))
}

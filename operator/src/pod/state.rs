//! Reading a pod's status: how far it has come, or the cause of its end.

use std::collections::BTreeMap;

use forgeyard_crds::Managed;
use forgeyard_domain::reason::{Problem, Reason};
use jiff::Timestamp;
use k8s_openapi::{
    api::core::v1::{ContainerStateTerminated, ContainerStatus, Pod, PodCondition},
    apimachinery::pkg::api::resource::Quantity,
};

use super::{ENGINE, RUNTIME, WEIGHTS, is_serving};

const LAST_WORDS_BYTES: usize = 600;

#[derive(Debug, PartialEq)]
pub(crate) enum PodState {
    /// `why` is the scheduler's, once it has tried.
    Unscheduled {
        why: Option<String>,
    },
    Starting {
        doing: &'static str,
        until: Timestamp,
    },
    Ready,
    Failed(Problem),
}

pub(crate) fn state(pod: &Pod, managed: &Managed, now: Timestamp) -> PodState {
    if let Some(problem) = ended_from_outside(pod, now).or_else(|| failed_within(pod)) {
        return PodState::Failed(problem);
    }
    if condition(pod, "Ready", "True").is_some() {
        return PodState::Ready;
    }
    if is_serving(pod) {
        return PodState::Failed(
            Reason::PodLost.because("The inference pod is no longer ready. Its node may be down."),
        );
    }
    let Some(scheduled) = condition(pod, "PodScheduled", "True") else {
        return PodState::Unscheduled {
            why: condition(pod, "PodScheduled", "False").and_then(|waiting| waiting.message.clone()),
        };
    };
    let is_running = |name| {
        container(pod, name).and_then(|status| status.state.as_ref()).is_some_and(|state| state.running.is_some())
    };
    let doing = match (has_weights(pod), is_running(WEIGHTS), is_running(ENGINE)) {
        (false, false, _) => "pulling an image or mounting a volume",
        (false, true, _) => "fetching and verifying the weights",
        (true, _, false) => "pulling the engine's image",
        (true, _, true) => "loading the model",
    };
    let timeout = managed.startup_timeout();
    let until = scheduled.last_transition_time.as_ref().map_or(now, |time| time.0) + timeout;
    if now < until {
        return PodState::Starting { doing, until };
    }
    PodState::Failed(Reason::StartupTimeout.because(format!(
        "The inference pod was still {doing} after {timeout:#}. Raise the provider's startupTimeout, or give it a cache."
    )))
}

pub(crate) fn has_weights(pod: &Pod) -> bool {
    current_end(pod, WEIGHTS).is_some_and(|end| end.exit_code == 0)
}

/// As a pod does that ends itself for being idle.
pub(crate) fn exited_well(pod: &Pod) -> bool {
    current_end(pod, RUNTIME).is_some_and(|end| end.exit_code == 0)
}

/// Whether the scheduler lacks a resource for a pod, of which another holds as much as it wants.
pub(crate) fn lacks_what_is_held(pod: &Pod, holder: &Pod) -> bool {
    let why =
        condition(pod, "PodScheduled", "False").and_then(|waiting| waiting.message.as_deref()).unwrap_or_default();
    let asks = |pod: &Pod| {
        let engine =
            pod.spec.iter().flat_map(|spec| spec.init_containers.iter().flatten()).find(|it| it.name == ENGINE);
        let resources = engine.and_then(|engine| engine.resources.clone()).unwrap_or_default();
        resources.limits.into_iter().chain(resources.requests).flatten().collect::<BTreeMap<_, _>>()
    };
    // Devices are whole numbers. Of memory and CPU, any amount may be enough.
    let (wanted, count) = (asks(pod), |amount: &Quantity| amount.0.parse::<u32>().ok());
    asks(holder).iter().any(|(name, held)| {
        why.contains(&format!("Insufficient {name}"))
            && (!name.contains('/') || wanted.get(name).and_then(count) <= count(held))
    })
}

pub(crate) fn unschedulable(why: Option<&str>) -> Problem {
    Reason::Unschedulable.because(format!(
        "No node took the inference pod in time. Check for a free GPU, and the provider's nodeSelector and tolerations. {}",
        why.unwrap_or("The scheduler has not looked at it.")
    ))
}

fn ended_from_outside(pod: &Pod, now: Timestamp) -> Option<Problem> {
    let (spec, status) = (pod.spec.as_ref(), pod.status.as_ref());
    let lifetime = spec.and_then(|spec| spec.active_deadline_seconds);
    let age = status.and_then(|status| status.start_time.as_ref()).map(|start| now.duration_since(start.0).as_secs());
    let reason = status.and_then(|status| status.reason.as_deref());
    Some(if let Some(disruption) = condition(pod, "DisruptionTarget", "True") {
        match disruption.reason.as_deref().unwrap_or_default() {
            "PreemptionByScheduler" => {
                Reason::Preempted.because("A pod of higher priority, such as a CI job, took the inference pod's place.")
            }
            reason => Reason::PodLost.because(format!(
                "The cluster ended the inference pod ({reason}). {}",
                disruption.message.as_deref().unwrap_or_default()
            )),
        }
    } else if reason == Some("DeadlineExceeded") || age.zip(lifetime).is_some_and(|(age, lifetime)| age >= lifetime) {
        Reason::PodLifetimeExceeded.because("The inference pod reached the provider's maxLifetime.")
    } else if let Some(reason) = reason {
        let detail = status.and_then(|status| status.message.as_deref()).unwrap_or_default();
        Reason::PodLost.because(format!("The node ended the inference pod ({reason}). {detail}"))
    } else {
        pod.metadata.deletion_timestamp.as_ref()?;
        Reason::PodLost.because("The inference pod was deleted.")
    })
}

fn failed_within(pod: &Pod) -> Option<Problem> {
    if let Some(problem) = [WEIGHTS, ENGINE, RUNTIME]
        .into_iter()
        .find_map(|name| out_of_memory(pod, name).or_else(|| cannot_start(pod, name)))
    {
        return Some(problem);
    }
    if let Some(end) = current_end(pod, WEIGHTS).filter(|end| end.exit_code != 0) {
        let told = end.message.as_deref().and_then(|message| serde_json::from_str::<Problem>(message).ok());
        return Some(told.map_or_else(
            || {
                Reason::WeightsUnavailable.because(format!(
                    "Fetching the weights ended with code {}.{}",
                    end.exit_code,
                    last_words(pod, end)
                ))
            },
            |problem| problem.reason.because(problem.message),
        ));
    }
    // The engine is told to stop when the runtime exits, which is no crash.
    let runtime = current_end(pod, RUNTIME);
    if let Some(end) = previous_end(pod, ENGINE).or(current_end(pod, ENGINE).filter(|_| runtime.is_none())) {
        return Some(Reason::EngineCrashed.because(format!(
            "The engine exited with code {}.{}",
            end.exit_code,
            last_words(pod, end)
        )));
    }
    runtime.map(|end| {
        Reason::PodLost.because(format!(
            "The model runtime exited with code {}.{}",
            end.exit_code,
            last_words(pod, end)
        ))
    })
}

fn out_of_memory(pod: &Pod, name: &str) -> Option<Problem> {
    [current_end(pod, name), previous_end(pod, name)]
        .into_iter()
        .flatten()
        .find(|end| end.reason.as_deref() == Some("OOMKilled"))?;
    let advice =
        if name == ENGINE { " Raise the provider's resources.limits.memory, or lower its contextWindow." } else { "" };
    Some(
        Reason::OutOfMemory
            .because(format!("Container {name} of the inference pod ran out of memory (OOMKilled).{advice}")),
    )
}

fn cannot_start(pod: &Pod, name: &str) -> Option<Problem> {
    let status = container(pod, name)?;
    let waiting = status.state.as_ref()?.waiting.as_ref()?;
    let detail = waiting.message.as_deref().unwrap_or_default();
    match waiting.reason.as_deref()? {
        "ErrImagePull" | "ImagePullBackOff" | "ErrImageNeverPull" | "InvalidImageName" => {
            Some(Reason::ImagePullFailed.because(format!("The image {} cannot be pulled: {detail}", status.image)))
        }
        "CreateContainerConfigError" | "CreateContainerError" => {
            Some(Reason::PodRejected.because(format!("The node cannot create container {name}: {detail}")))
        }
        _ => None,
    }
}

/// The end of a container's log. A pod that has served may have logged a prompt, so its words are left out.
fn last_words(pod: &Pod, end: &ContainerStateTerminated) -> String {
    match end.message.as_deref().map(str::trim).filter(|words| !words.is_empty() && !is_serving(pod)) {
        Some(words) => format!(
            " Its last words:\n{}",
            &words[words.ceil_char_boundary(words.len().saturating_sub(LAST_WORDS_BYTES))..]
        ),
        None => String::new(),
    }
}

fn condition<'a>(pod: &'a Pod, type_: &str, status: &str) -> Option<&'a PodCondition> {
    pod.status
        .as_ref()?
        .conditions
        .as_ref()?
        .iter()
        .find(|condition| condition.type_ == type_ && condition.status == status)
}

fn container<'a>(pod: &'a Pod, name: &str) -> Option<&'a ContainerStatus> {
    let status = pod.status.as_ref()?;
    [&status.init_container_statuses, &status.container_statuses]
        .into_iter()
        .flatten()
        .flatten()
        .find(|status| status.name == name)
}

fn current_end<'a>(pod: &'a Pod, name: &str) -> Option<&'a ContainerStateTerminated> {
    container(pod, name)?.state.as_ref()?.terminated.as_ref()
}

fn previous_end<'a>(pod: &'a Pod, name: &str) -> Option<&'a ContainerStateTerminated> {
    container(pod, name)?.last_state.as_ref()?.terminated.as_ref()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        fixtures::{at, managed, starting_pod},
        pod::{SERVING, STAGE_LABEL},
    };

    fn with(containers: Value) -> Pod {
        let mut pod = starting_pod(0, "a", "task/1");
        pod.status.get_or_insert_default().init_container_statuses = serde_json::from_value(containers).unwrap();
        pod
    }

    fn failure(pod: &Pod, second: i64) -> Option<Problem> {
        match state(pod, managed(json!({})).spec.managed.as_ref().unwrap(), at(second)) {
            PodState::Failed(problem) => Some(problem),
            _ => None,
        }
    }

    #[test]
    fn an_engine_that_restarted_has_crashed_and_is_quoted_only_before_it_served() {
        let end = json!({"terminated": {"exitCode": 1, "message": "unknown flag"}});
        let mut pod = with(json!([{"name": ENGINE, "state": {"running": {}}, "lastState": end}]));
        assert_eq!(
            failure(&pod, 0),
            Some(Reason::EngineCrashed.because("The engine exited with code 1. Its last words:\nunknown flag"))
        );
        pod.metadata.labels.get_or_insert_default().insert(STAGE_LABEL.into(), SERVING.into());
        assert_eq!(failure(&pod, 0), Some(Reason::EngineCrashed.because("The engine exited with code 1.")));
    }

    #[test]
    fn an_engine_that_stops_with_the_runtime_has_not_crashed() {
        let ended = |name, code| json!({"name": name, "state": {"terminated": {"exitCode": code}}});
        assert_eq!(failure(&with(json!([ended(ENGINE, 143), ended(RUNTIME, 0)])), 0).unwrap().reason, Reason::PodLost);
    }

    #[test]
    fn start_up_and_lifetime_are_bounded() {
        let reason = |second| failure(&with(json!([])), second).map(|problem| problem.reason);
        assert_eq!(
            [599, 600, 3600].map(reason),
            [None, Some(Reason::StartupTimeout), Some(Reason::PodLifetimeExceeded)]
        );
    }
}

//! What Kubernetes objects say has happened, and what they say is wrong now.

use forgeyard_domain::section::runbook::MomentKind;
use regex::regex;
use serde_json::Value;

use super::timeline::{Happening, Symptom};
use crate::{
    saved::{list, text, time},
    words::is_in,
};

/// Every pod that starts has these.
const ROUTINE: &str = "Scheduled Pulling Pulled Created Started SuccessfulCreate SuccessfulDelete AddedInterface \
                       SuccessfulAttachVolume SawCompletedJob Pending Running";
const STARTING: &str = "ContainerCreating PodInitializing";
/// The conditions that mean trouble when they are true, and those that do when they are not.
const BAD: &str = "Failed ReplicaFailure MemoryPressure DiskPressure PIDPressure NetworkUnavailable DisruptionTarget";
const GOOD: &str = "Progressing Available Succeeded PodScheduled";

#[derive(Default)]
pub(super) struct Seen {
    pub(super) happenings: Vec<Happening>,
    /// They hold now, however long ago they began.
    pub(super) symptoms: Vec<Symptom>,
}

impl Seen {
    pub(super) fn read(&mut self, object: &Value) {
        let name = name_of(object, "/metadata/name");
        match text(object, "/kind") {
            Some("Event") => return self.happenings.extend(event(object)),
            Some("ReplicaSet") => return self.happenings.extend(rollout(object, &name)),
            _ => {}
        }
        let is_node = object["kind"] == "Node";
        for condition in list(object, "/status/conditions") {
            let (sort, status) = (word(condition, "/type"), word(condition, "/status"));
            let is_down = is_node && sort == "Ready" && status != "True";
            if is_down || is_in(BAD, sort) && status == "True" || is_in(GOOD, sort) && status == "False" {
                let reason = if is_down {
                    "NodeNotReady"
                } else {
                    text(condition, "/reason").filter(|_| !is_node).unwrap_or(sort)
                };
                let symptom = symptom(reason, word(condition, "/message"));
                self.failed(&name, time(condition, &["/lastTransitionTime"]), worded(&symptom), symptom.clone());
                self.symptoms.push(symptom);
            }
        }
        self.symptoms
            .extend(text(object, "/status/reason").map(|reason| symptom(reason, word(object, "/status/message"))));
        for container in
            ["/status/initContainerStatuses", "/status/containerStatuses"].iter().flat_map(|it| list(object, it))
        {
            let waiting = text(container, "/state/waiting/reason").filter(|reason| !is_in(STARTING, reason));
            for end in [&container["state"]["terminated"], &container["lastState"]["terminated"]] {
                let Some(code) = end["exitCode"].as_i64().filter(|code| *code != 0) else { continue };
                let (reason, own) = (text(end, "/reason").unwrap_or("Error"), word(container, "/name"));
                let what = format!("{reason}: container {own} exited with code {code}");
                let symptom = symptom(reason, word(end, "/message"));
                self.failed(&name, time(end, &["/finishedAt"]), what, symptom.clone());
                self.symptoms
                    .extend((waiting.is_some() || container["state"]["terminated"].is_object()).then_some(symptom));
            }
            self.symptoms.extend(waiting.map(|reason| symptom(reason, "")));
        }
    }

    fn failed(&mut self, name: &str, time: Option<jiff::Timestamp>, what: String, symptom: Symptom) {
        let happening = time.map(|time| Happening::at(time, MomentKind::Failure, name, what));
        self.happenings.extend(happening.map(|it| Happening { family: family(name), symptom: Some(symptom), ..it }));
    }
}

/// Such as pod/checkout-7d9f8b6c5d-x2x4q.
pub(super) fn name_of(object: &Value, pointer: &str) -> String {
    format!("{}/{}", word(object, "/kind").to_lowercase(), word(object, pointer))
}

fn word<'a>(value: &'a Value, pointer: &str) -> &'a str {
    text(value, pointer).unwrap_or_default()
}

fn symptom(reason: &str, message: &str) -> Symptom {
    Symptom { reason: reason.to_owned(), message: message.to_owned() }
}

fn worded(Symptom { reason, message }: &Symptom) -> String {
    if message.is_empty() { reason.clone() } else { format!("{reason}: {message}") }
}

/// Without the ending that Kubernetes makes up for each pod, in an alphabet that has no vowels.
fn family(name: &str) -> String {
    regex!(r"^(pod/.*)-[bcdfghjklmnpqrstvwxz2456789]{5}$").replace(name, "$1").into_owned()
}

/// Of the core API or of events.k8s.io.
fn event(event: &Value) -> Option<Happening> {
    let reason = word(event, "/reason");
    let is_warning = event["type"] == "Warning" || is_in("BackOff NodeNotReady", reason);
    if !is_warning && is_in(ROUTINE, reason) {
        return None;
    }
    let first = time(
        event,
        &[
            "/firstTimestamp",
            "/deprecatedFirstTimestamp",
            "/eventTime",
            "/lastTimestamp",
            "/metadata/creationTimestamp",
        ],
    )?;
    let last = time(event, &["/series/lastObservedTime", "/lastTimestamp", "/deprecatedLastTimestamp"]);
    let count = ["/series/count", "/count", "/deprecatedCount"].iter().find_map(|it| event.pointer(it)?.as_i64());
    let object = name_of(event.get("involvedObject").or(event.get("regarding"))?, "/name");
    let message = text(event, "/message").or(text(event, "/note")).unwrap_or_default();
    // The kubelet names the pod again, with its uid.
    let symptom = symptom(reason, &regex!(r" in pod \S+\([0-9a-f-]+\)").replace(message, ""));
    let kind = if reason == "ScalingReplicaSet" { MomentKind::Rollout } else { MomentKind::Event };
    Some(Happening {
        last: last.unwrap_or(first).max(first),
        count: count.unwrap_or(1).max(1),
        family: family(&object),
        symptom: is_warning.then(|| symptom.clone()),
        ..Happening::at(first, kind, &object, worded(&symptom))
    })
}

/// A rollback uses an old ReplicaSet again under a new revision, so this says only when it was created.
fn rollout(set: &Value, name: &str) -> Option<Happening> {
    let annotation = |key: &str| set["metadata"]["annotations"][key].as_str();
    let images = list(set, "/spec/template/spec/containers").iter().filter_map(|it| text(it, "/image"));
    let parts = [
        Some(format!("Created with {}", images.collect::<Vec<_>>().join(", "))),
        annotation("deployment.kubernetes.io/revision").map(|revision| format!("revision {revision}")),
        annotation("kubernetes.io/change-cause").map(|cause| format!("change cause: {cause}")),
    ];
    let what = parts.into_iter().flatten().collect::<Vec<_>>().join("; ");
    Some(Happening::at(time(set, &["/metadata/creationTimestamp"])?, MomentKind::Rollout, name, what))
}

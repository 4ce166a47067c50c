//! Writing status and Events.

use forgeyard_crds::conditions::{self, Condition, READY};
use forgeyard_domain::reason::Reason;
use kube::{
    Api, Client, ResourceExt,
    api::{Patch, PatchParams, Request},
};
use kube_runtime::events::{Event, EventType, Recorder};
use serde::{Serialize, de::IgnoredAny};
use serde_json::{Map, Value, json};

use crate::cache::Kind;

/// Writes what differs, if anything does, and says whether it did. It fails if `object` is not the latest version.
pub(crate) async fn write<K: Kind, S: Serialize>(
    api: &Api<K>,
    object: &K,
    old: Option<&S>,
    new: &S,
) -> kube::Result<bool> {
    let changes = changes(&json!(old), &json!(new));
    if changes.is_empty() {
        return Ok(false);
    }
    let patch = json!({"metadata": {"resourceVersion": object.resource_version()}, "status": changes});
    let params = PatchParams { field_manager: Some(crate::NAME.to_owned()), ..PatchParams::default() };
    let request =
        Request::new(api.resource_url()).patch_subresource("status", &object.name_any(), &params, &Patch::Merge(patch));
    // The answer is the whole object, which the watch is about to bring.
    api.clone().into_client().request::<IgnoredAny>(request.map_err(kube::Error::BuildRequest)?).await?;
    Ok(true)
}

/// An error as it may be logged. The API server quotes a value that it refuses, which may be a question or an answer.
pub(crate) fn unquoted(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) if status.is_invalid() => {
            let causes = status.details.iter().flat_map(|details| &details.causes);
            let fields: Vec<_> = causes.map(|cause| format!("{} {}", cause.reason, cause.field)).collect();
            format!("the API server found it invalid: {}", fields.join(", "))
        }
        other => other.to_string(),
    }
}

/// A field that has not changed is never sent, so a stored one is never written again by another version's types.
fn changes(old: &Value, new: &Value) -> Map<String, Value> {
    let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    // A merge patch merges at every depth, so what has gone must be named at every depth.
    let change = |old: &Value, new: &Value| {
        if old.is_object() && new.is_object() { changes(old, new).into() } else { new.clone() }
    };
    keys.filter(|key| old[key] != new[key]).map(|key| (key.clone(), change(&old[key], &new[key]))).collect()
}

/// Logs a transition and makes an Event of it. Anyone may read Events, so `note` holds no log or model text.
pub(crate) fn announce<K: Kind>(client: &Client, object: &K, reason: Reason, note: String) {
    log(object, reason, &note);
    publish(client, object, reason, note);
}

fn log<K: Kind>(object: &K, reason: Reason, note: &str) {
    tracing::info!(kind = %K::kind(&()), namespace = object.namespace(), name = object.name_any(), %reason, "{note}");
}

fn publish<K: Kind>(client: &Client, object: &K, reason: Reason, note: String) {
    let is_normal = matches!(
        reason,
        Reason::Succeeded | Reason::Starting | Reason::Ready | Reason::AwaitingApproval | Reason::Cancelled
    );
    let event = Event {
        type_: if is_normal { EventType::Normal } else { EventType::Warning },
        reason: reason.to_string(),
        note: Some(note),
        action: "Reconcile".to_owned(),
        secondary: None,
    };
    // A recorder that was kept would hold minutes of Events, and go through them all for each new one.
    let (events, reference) = (Recorder::new(client.clone(), crate::NAME.into()), object.object_ref(&()));
    tokio::spawn(async move {
        if let Err(error) = events.publish(&event, &reference).await {
            tracing::warn!(%error, "cannot record an Event");
        }
    });
}

/// For a kind that stays: an Event when the reason of its Ready condition changes.
pub(crate) fn announce_readiness<K: Kind>(client: &Client, object: &K, before: &[Condition], after: &[Condition]) {
    let was = conditions::find(before, READY).map(|ready| ready.reason);
    if let Some(ready) = conditions::find(after, READY).filter(|ready| Some(ready.reason) != was) {
        // The message may quote a spec or a server, and logs are read outside the object's namespace.
        log(object, ready.reason, "Its readiness has changed. Read its Ready condition.");
        publish(client, object, ready.reason, ready.message.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_differs_is_sent_and_what_has_gone_is_removed() {
        let changed = changes(&json!({"a": 1, "b": [1], "c": 1}), &json!({"a": 1, "b": [2], "d": 1}));
        assert_eq!(Value::from(changed), json!({"b": [2], "c": null, "d": 1}));
        assert_eq!(Value::from(changes(&json!({"a": {"b": 1}}), &json!({"a": {}}))), json!({"a": {"b": null}}));
        assert_eq!(Value::from(changes(&Value::Null, &json!({"a": 1}))), json!({"a": 1}));
    }

    #[test]
    fn a_refused_value_is_not_logged() {
        let cause =
            json!({"reason": "FieldValueInvalid", "field": "spec.question", "message": "Invalid value: planted"});
        let status = json!({"code": 422, "reason": "Invalid", "message": "planted", "details": {"causes": [cause]}});
        let logged = unquoted(&kube::Error::Api(serde_json::from_value(status).unwrap()));
        assert_eq!(logged, "the API server found it invalid: FieldValueInvalid spec.question");
    }
}

//! Evaluations, on a suite of three cases.

use super::*;

fn cases() -> Value {
    let case = |name| {
        format!("---\nname: {name}\nevidence: [{{file: build.log}}]\nexpect: {{cites: expected 3, mentions: cart}}\n")
    };
    json!({"build.log": LOG, "own.case.yaml": (["a", "b", "c"].map(case).concat())})
}

impl Tenant {
    /// Puts the suite into the install namespace, and into this one.
    pub fn suite(&self) -> Value {
        for namespace in [INSTALL, &self.name] {
            let metadata = json!({"namespace": namespace, "name": self.name, "labels": {OWNER_LABEL: self.name}});
            apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": cases()}));
        }
        json!({"builtIn": false, "configMaps": [self.name]})
    }

    /// An admin's gate that selects only this tenant.
    pub fn gate(&self, changes: Value) {
        self.admins_policy(
            json!({"evaluation": merged(json!({"minimums": {"Grounding": 0.8}, "suite": self.suite()}), changes)}),
        );
    }

    /// Starts an admin's evaluation, and gives its name.
    pub fn start_evaluation(&self, role: &str, spec: Value) -> String {
        let (name, spec) = (format!("{}-{role}", self.name), merged(json!({"suite": self.suite()}), spec));
        let metadata = json!({"namespace": INSTALL, "labels": {OWNER_LABEL: self.name}});
        apply(&merged(resource("AiEvaluation", &name, spec), json!({"metadata": metadata})));
        name
    }

    #[track_caller]
    pub fn evaluate(&self, role: &str, provider: &str) -> Value {
        evaluated(&self.start_evaluation(role, json!({"provider": provider})))
    }

    /// The first candidate of this tenant's route, once it has that state and reason.
    #[track_caller]
    pub fn candidate_is(&self, state: &str, reason: &str) -> Value {
        until(
            || self.get("modelroute/route")["status"]["candidates"][0].take(),
            |it| it["state"] == state && it["reason"] == reason,
        )
    }
}

/// An admin's evaluation, once it has ended.
#[track_caller]
pub fn evaluated(name: &str) -> Value {
    until(|| get(&format!("aievaluation/{name} -n {INSTALL}")), has_ended)
}

/// A task's or an evaluation's phase and reason.
pub fn ending(object: &Value) -> (&str, &str) {
    (text(&object["status"]["phase"]), verdict(object).0)
}

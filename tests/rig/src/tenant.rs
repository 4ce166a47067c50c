//! A fresh namespace for each test, and the things that a test makes in and for it.

use std::cell::RefCell;

use serde_json::{Value, json};

use super::*;

pub const LOG: &str = "setting up\nFAIL cart_total\n  cart.sh:12: expected 3, got 4\ndone\n";

pub struct Tenant {
    pub name: String,
    providers: RefCell<Vec<String>>,
}

impl Tenant {
    /// Set up by the chart's own template, with [`LOG`] in the ConfigMap `log`.
    pub fn new() -> Self {
        let tenant = Self::not_enabled();
        let setup =
            helm_template(&format!("--show-only templates/tenants.yaml --set tenants={{{}}}", tenant.name)).unwrap();
        try_kubectl("create -f -", &setup).unwrap();
        tenant.log(LOG);
        tenant
    }

    pub fn not_enabled() -> Self {
        let name = format!("test-{}", ulid::Ulid::generate().to_string()[18..].to_lowercase());
        kubectl(&format!("create namespace {name}"));
        Self { name, providers: RefCell::default() }
    }

    pub fn apply(&self, mut object: Value) {
        object["metadata"]["namespace"] = json!(self.name);
        apply(&object);
    }

    pub fn kubectl(&self, words: &str) -> String {
        kubectl(&format!("-n {} {words}", self.name))
    }

    pub fn get(&self, words: &str) -> Value {
        get(&format!("-n {} {words}", self.name))
    }

    pub fn log(&self, log: &str) {
        self.apply(
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "log"}, "data": {"build.log": log}}),
        );
    }

    /// Puts files into the ConfigMap `files`, and gives them as a task's evidence.
    pub fn files(&self, files: &[(&str, &str)]) -> Value {
        let data: Value = files.iter().copied().collect();
        self.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "files"}, "data": data}));
        files.iter().map(|(key, _)| json!({"configMap": {"name": "files", "key": key}})).collect()
    }

    /// Makes or changes a provider, and gives its name once the operator has seen it.
    pub fn provider(&self, role: &str, spec: Value) -> String {
        let name = format!("{}-{role}", self.name);
        apply(&resource("AiProvider", &name, spec));
        self.providers.borrow_mut().push(name.clone());
        until(|| get(&format!("aiprovider/{name}")), is_observed);
        name
    }

    /// Makes or changes this tenant's own policy, and gives it once the operator has seen it.
    pub fn policy(&self, spec: Value) -> Value {
        self.apply(resource("AiPolicy", "own", spec));
        until(|| self.get("aipolicy/own"), is_observed)
    }

    /// The same for an admin's policy that selects only this tenant.
    pub fn admins_policy(&self, spec: Value) -> Value {
        let selector = json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.name}}});
        apply(&merged(
            resource("AiPolicy", &self.name, merged(spec, selector)),
            json!({"metadata": {"namespace": INSTALL}}),
        ));
        until(|| get(&format!("aipolicy/{} -n {INSTALL}", self.name)), is_observed)
    }

    pub fn route(&self, providers: &[&str]) {
        self.route_with(providers.iter().map(|provider| json!({"provider": provider})).collect());
    }

    pub fn route_with(&self, candidates: Value) {
        self.apply(resource("ModelRoute", "route", json!({"candidates": candidates})));
        until(|| self.get("modelroute/route"), is_observed);
    }

    /// A task about the ConfigMap `log`, unless `changes` say otherwise.
    pub fn start(&self, name: &str, changes: Value) {
        self.apply(resource("AiTask", name, merged(task_spec(), changes)));
    }

    #[track_caller]
    pub fn task_when(&self, name: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let task = until(|| self.get(&format!("aitask/{name}")), |task| holds(task) || has_ended(task));
        assert!(holds(&task), "{task:#}");
        task
    }

    #[track_caller]
    pub fn ended(&self, name: &str) -> Value {
        self.task_when(name, has_ended)
    }

    #[track_caller]
    pub fn ask(&self, name: &str, changes: Value) -> Value {
        self.start(name, changes);
        self.ended(name)
    }
}

impl Drop for Tenant {
    fn drop(&mut self) {
        let _ = try_kubectl(&format!("delete aitriggers,aitasks,aiagentruns,aievaluations --all -n {}", self.name), "");
        let _ = try_kubectl(
            &format!(
                "delete aiconnections,aievaluations,configmaps,secrets -n {INSTALL} -l {OWNER_LABEL}={}",
                self.name
            ),
            "",
        );
        let _ = try_kubectl(&format!("delete --ignore-not-found aipolicy {} -n {INSTALL}", self.name), "");
        for provider in self.providers.borrow().iter() {
            let _ = try_kubectl(&format!("delete --ignore-not-found aiprovider {provider}"), "");
            // The next test needs the GPU.
            let _ = try_kubectl(&format!("delete pods -n {MODELS} -l ai.forgeyard.dev/provider={provider}"), "");
        }
        let _ = try_kubectl(&format!("delete pods --all -n {}", self.name), "");
        let _ = try_kubectl(&format!("delete --wait=false namespace {}", self.name), "");
    }
}

pub fn task_spec() -> Value {
    json!({
        "type": "FailureSummary",
        "subject": {"named": {"kind": "Run", "name": "build"}},
        "evidence": [{"configMap": {"name": "log", "key": "build.log"}}],
    })
}

/// The changes that make a task be about an object.
pub fn about(kind: &str, name: &str) -> Value {
    json!({"subject": {"named": null, "object": {"kind": kind, "name": name}}, "evidence": null})
}

/// A pod with one busybox container, `main`, that may run on the tainted node.
pub fn pod(name: &str, script: &str, container: Value, spec: Value) -> Value {
    let main = merged(json!({"name": "main", "image": "busybox:1.37", "command": ["sh", "-c", script]}), container);
    let base = json!({"restartPolicy": "Never", "terminationGracePeriodSeconds": 0, "tolerations": [{"operator": "Exists"}], "containers": [main]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": merged(base, spec)})
}

pub fn has_ended(task: &Value) -> bool {
    matches!(text(&condition(task, "Succeeded")["status"]), "True" | "False")
}

pub(crate) fn is_observed(object: &Value) -> bool {
    object["status"]["observedGeneration"] == object["metadata"]["generation"]
}

//! Connections, triggers, and runs on a stand-in for a CI service.

use aws_lc_rs::hmac;
pub use forgeyard_mock_ci::{Change, End, MockCi, Run, System};
use forgeyard_mock_ci::{Job, Log, TOKEN, USER};

use super::*;

pub const REPOSITORY: &str = "acme/pay";
/// On what a test makes outside its namespace.
pub(crate) const OWNER_LABEL: &str = "test.forgeyard.dev/tenant";

/// The commit that `digit` stands for.
pub fn commit(digit: char) -> String {
    digit.to_string().repeat(40)
}

/// A run of the main branch, whose one job printed `log`.
pub fn ci_run(id: u64, end: End, log: &str) -> Run {
    let jobs = vec![Job { name: "test".into(), end, log: Log::Text(log.into()), ..Job::default() }];
    Run { repository: REPOSITORY.into(), id, sha: commit('0'), end, jobs, ..Run::default() }
}

/// Opens a pull or merge request that touches cart.sh, or moves its head.
pub fn push(ci: &MockCi, number: u64, head: char) -> Change {
    let files = vec![("cart.sh".to_owned(), "@@ -12 +12 @@\n-total=3\n+total=4\n".to_owned())];
    let (repository, branch) = (REPOSITORY.to_owned(), format!("topic-{number}"));
    let change = Change { repository, number, branch, sha: commit(head), from_fork: false, files };
    ci.set_change(change.clone());
    change
}

pub fn run_for(change: &Change, run: Run) -> Run {
    Run { change: Some(change.number), branch: change.branch.clone(), sha: change.sha.clone(), ..run }
}

/// The changes that make a task be about a run.
pub fn about_run(connection: &str, repository: &str, run: &str) -> Value {
    let ci = json!({"connection": connection, "repository": repository, "run": run});
    json!({"subject": {"named": null, "ci": ci}, "evidence": null})
}

/// A trigger's spec.
pub fn on_runs(connection: &str, changes: Value) -> Value {
    let when = json!({"runFailed": {"connection": connection, "repositories": [REPOSITORY], "poll": "1s"}});
    merged(json!({"when": when, "template": {"type": "FailureSummary"}}), changes)
}

pub fn readiness(object: &Value) -> &str {
    text(&condition(object, "Ready")["reason"])
}

pub fn deliveries(task: &Value) -> Vec<&str> {
    items(&task["status"]["reports"]).iter().map(|report| text(&report["outcome"])).collect()
}

pub fn is_reported(task: &Value) -> bool {
    let ended = items(&task["status"]["reports"]).iter().filter(|report| report["finishedAt"].is_string());
    has_ended(task) && ended.count() == items(&task["spec"]["report"]).len()
}

/// As GitHub signs a webhook.
pub fn signature(secret: &str, body: &[u8]) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    format!("sha256={}", hex::encode(hmac::sign(&key, body)))
}

impl Tenant {
    /// The task, once it and its reports have ended.
    #[track_caller]
    pub fn reported(&self, name: &str) -> Value {
        until(|| self.get(&format!("aitask/{name}")), is_reported)
    }

    /// Makes a Secret in the install namespace, and gives a reference to it.
    pub fn secret(&self, role: &str, value: &str) -> Value {
        let name = format!("{}-{role}", self.name);
        let metadata = json!({"name": name, "namespace": INSTALL, "labels": {OWNER_LABEL: self.name}});
        apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"value": value}}));
        json!({"name": name, "key": "value"})
    }

    /// Makes or changes a connection, and gives its name.
    pub fn connection(&self, role: &str, spec: Value) -> String {
        let name = format!("{}-{role}", self.name);
        apply(&merged(
            resource("AiConnection", &name, spec),
            json!({"metadata": {"labels": {OWNER_LABEL: self.name}}}),
        ));
        name
    }

    /// One that lets this tenant read and comment on [`REPOSITORY`], unless `changes` say otherwise.
    pub fn connect(&self, ci: &MockCi, system: System, changes: Value) -> String {
        ci.add_file(REPOSITORY, "README", "");
        let service = json!({"url": ci.api_url(), "tokenSecretRef": self.secret("token", TOKEN)});
        let service = match system {
            System::GitHub => json!({"github": service}),
            System::GitLab => json!({"gitlab": service}),
            System::Jenkins => json!({"jenkins": merged(service, json!({"user": USER}))}),
        };
        let grant = json!({"namespaces": [self.name], "repositories": [REPOSITORY], "allow": ["Read", "Comment"]});
        self.connection("ci", merged(merged(service, json!({"grants": [grant]})), changes))
    }

    /// One for slack or webhook, inside the cluster, that this tenant may notify.
    pub fn notified(&self, role: &str, spec: Value) -> String {
        let grants = json!([{"namespaces": [self.name], "allow": ["Notify"]}]);
        self.connection(role, merged(json!({"grants": grants, "locality": "InCluster"}), spec))
    }

    /// Makes or changes the trigger `red`, and waits until it is watching.
    pub fn trigger(&self, spec: Value) {
        self.apply(resource("AiTrigger", "red", spec));
        self.trigger_when(|trigger| is_observed(trigger) && readiness(trigger) == "Ready");
    }

    #[track_caller]
    pub fn trigger_when(&self, holds: impl Fn(&Value) -> bool) -> Value {
        until(|| self.get("aitrigger/red"), holds)
    }

    /// The trigger's tasks, once there are that many and they and their reports have ended.
    #[track_caller]
    pub fn triggered(&self, count: usize) -> Vec<Value> {
        let look = || items(&self.get("aitasks -l ai.forgeyard.dev/trigger=red")["items"]).to_vec();
        let mut tasks = until(look, |tasks| tasks.len() >= count && tasks.iter().all(is_reported));
        assert_eq!(tasks.len(), count, "{tasks:#?}");
        tasks.sort_by_key(|task| {
            let ci = &task["spec"]["subject"]["ci"];
            (text(&ci["run"]).len(), text(&ci["run"]).to_owned(), ci["attempt"].as_i64())
        });
        tasks
    }
}

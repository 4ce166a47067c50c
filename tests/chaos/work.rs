//! The tenants, their models, and the mix of tasks and runs.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;

/// The second tenant's. About half of its work in a short run fits.
pub(super) const SPEND_LIMIT: &str = "0.05";
/// Room for the faults that a task may meet, and a bound on the whole test.
const MAX_DURATION: &str = "75s";

pub(super) struct Work {
    /// The last is deleted and replaced from time to time.
    pub(super) tenants: [Tenant; 3],
    pub(super) deleted: Vec<String>,
    pub(super) advisor: MockServer,
    pub(super) agent: MockServer,
    pub(super) webhook: MockServer,
    pub(super) is_garbled: Arc<AtomicBool>,
    connection: String,
    providers: [String; 3],
}

/// A task's or run's name, which is in its log, and so in each of its prompts.
pub(super) fn name_in(prompt: &str) -> &str {
    let start = prompt.find("work-").unwrap();
    &prompt[start..start + "work-0000".len()]
}

fn log_of(name: &str) -> String {
    LOG.replace("got 4", &format!("got {name}"))
}

fn next_action(prompt: &str, done: usize) -> Value {
    match done {
        0 => json!({"tool": "SearchEvidence", "text": "expected"}),
        1 if prompt.contains("Reproduce it.") => json!({"tool": "RequestReproduction"}),
        _ => conclusion(),
    }
}

impl Work {
    pub(super) fn new() -> Self {
        let is_garbled = Arc::new(AtomicBool::new(false));
        let model = |answer: fn(&str) -> Value| {
            let is_garbled = is_garbled.clone();
            MockServer::answering(move |prompt| match is_garbled.load(Ordering::SeqCst) {
                true => json!("}{ \u{0} ]]"),
                false => answer(prompt),
            })
        };
        let (advisor, agent) = (model(|_| good_answer()), model(|prompt| agents_answer(prompt, next_action)));
        let (tenants, webhook) = ([(); 3].map(|()| Tenant::new()), MockServer::replying(200, json!("ok")));
        let [first, second, _] = &tenants;
        let hasty = json!({"callTimeout": "5s", "maxOutputTokens": 500, "circuitBreaker": {"openFor": "3s"}});
        let providers = [
            first.provider("advisor", merged(advisor.provider(), merged(hasty.clone(), json!({"maxConcurrency": 3})))),
            first.provider("agent", merged(agent.provider(), hasty)),
            first.provider("pods", smoke_test_provider(json!({"idleTimeout": "5s"}))),
        ];
        first.admins_policy(json!({"agents": {"delegatedTools": ["RequestReproduction"]}}));
        second.policy(json!({"spend": {"perDay": {"maxCost": SPEND_LIMIT}}}));
        let connection = first.notified("hook", json!({"webhook": {"url": webhook.url}}));
        let work = Self { tenants, deleted: Vec::new(), advisor, agent, webhook, is_garbled, connection, providers };
        work.tenants.iter().for_each(|tenant| work.route(tenant));
        work
    }

    fn route(&self, tenant: &Tenant) {
        let [advisor, agent, pods] = &self.providers;
        let route = |name, types, first: Value| {
            let spec = json!({"taskTypes": types, "candidates": [first, {"provider": "rules"}]});
            tenant.apply(resource("ModelRoute", name, spec));
        };
        route("tasks", ["FailureSummary"], json!({"provider": advisor}));
        route("runs", ["RootCauseHypothesis"], json!({"provider": agent}));
        route("pods", ["NaturalLanguageQuery"], json!({"provider": pods, "maxQueueWait": "15s"}));
    }

    pub(super) fn models(&self) -> impl Iterator<Item = &MockServer> {
        [&self.advisor, &self.agent].into_iter()
    }

    pub(super) fn pods(&self) -> Vec<Value> {
        pods_of(&self.providers[2])
    }

    pub(super) fn replace_a_tenant(&mut self) {
        let doomed = std::mem::replace(&mut self.tenants[2], Tenant::new());
        kubectl(&format!("delete namespace {} --wait=false", doomed.name));
        self.deleted.push(doomed.name.clone());
        // Its own tidying would delete the tasks first.
        std::mem::forget(doomed);
        self.route(&self.tenants[2]);
    }

    pub(super) fn ask_the_advisor(&self, name: &str) {
        self.tenants[0].log(&log_of(name));
        self.tenants[0].start(name, json!({"budget": {"maxDuration": MAX_DURATION}}));
    }

    /// A task that only an inference pod, or else rules, can answer.
    pub(super) fn ask_a_pod(&self, name: &str) {
        let spec = json!({"type": "NaturalLanguageQuery", "evidence": null, "question": format!("Which tests failed? ({name})")});
        self.tenants[0].start(name, merged(spec, json!({"budget": {"maxDuration": MAX_DURATION}})));
    }

    pub(super) fn submit(&self, numbers: Range<usize>, random: &mut Rng) {
        let objects: Vec<_> = numbers.flat_map(|number| self.one(&format!("work-{number:04}"), random)).collect();
        apply(&json!({"apiVersion": "v1", "kind": "List", "items": objects}));
    }

    /// A log, and a task or run about it.
    fn one(&self, name: &str, random: &mut Rng) -> [Value; 2] {
        let log = json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"log": log_of(name)}});
        let budget = json!({"maxDuration": MAX_DURATION, "maxTotalTokens": random.choice([2000, 20_000, 20_000]), "maxCost": "0.05"});
        let own = json!({
            "subject": {"named": {"name": name}}, "evidence": [{"configMap": {"name": name, "key": "log"}}], "budget": budget,
        });
        let task = |changes| resource("AiTask", name, merged(merged(task_spec(), own.clone()), changes));
        let run = |changes| run_of(name, merged(merged(own.clone(), json!({"budget": {"maxSteps": 8}})), changes));
        let sandboxed = json!({
            "goal": "Reproduce it.", "capabilities": ["SearchEvidence", "RequestReproduction"], "budget": {"maxSandboxJobs": 2},
        });
        let sandbox = json!({"sandbox": {"nodeSelector": {"pool": "gpu"}, "tolerations": [{"operator": "Exists"}]}});
        let (anyone, first) = (&self.tenants[random.usize(..3)], &self.tenants[0]);
        let (tenant, asked) = match random.u8(..10) {
            0..4 => (anyone, task(json!({}))),
            4..6 => (first, task(json!({"report": [{"connection": self.connection}]}))),
            6..9 => (anyone, run(json!({}))),
            _ => (first, run(merged(sandboxed, sandbox))),
        };
        [log, asked].map(|object| merged(object, json!({"metadata": {"namespace": tenant.name, "name": name}})))
    }
}

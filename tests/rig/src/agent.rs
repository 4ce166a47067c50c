//! Agent runs, and scripted models to drive them.

use super::*;

pub fn conclusion() -> Value {
    let guess =
        json!({"evidence": ["E1"], "statement": "The total may be rounded twice.", "nextExperiment": "Round it once."});
    json!({"tool": "CreateRecommendation", "hypotheses": [guess], "summary": "The cart total is one too high."})
}

/// A plan, and after that the action that `next` picks, given the prompt and how many tool steps it tells of.
pub fn agents_answer(prompt: &str, next: impl Fn(&str, usize) -> Value) -> Value {
    match prompt.contains("Answer in JSON. plan:") {
        true => json!({"plan": ["Read the log.", "Conclude."]}),
        false => json!({"why": "It may help.", "action": next(prompt, prompt.matches("\nDone | ").count())}),
    }
}

impl MockServer {
    pub fn agent(next: impl Fn(&str, usize) -> Value + Send + Sync + 'static) -> Self {
        Self::answering(move |prompt| agents_answer(prompt, &next))
    }

    /// Takes these actions in turn, and then concludes.
    pub fn taking(actions: Value) -> Self {
        Self::agent(move |_, done| actions.get(done).cloned().unwrap_or_else(conclusion))
    }
}

/// A run about the ConfigMap `log`, unless `changes` say otherwise. Its sandbox's pods find no node.
pub fn run_of(name: &str, changes: Value) -> Value {
    let sandbox =
        json!({"image": "busybox:1.37", "command": ["true"], "repeats": 2, "nodeSelector": {"pool": "nowhere"}});
    let base = json!({"type": null, "goal": "Why does it fail?", "sandbox": sandbox});
    resource("AiAgentRun", name, merged(merged(task_spec(), base), changes))
}

pub fn reproducing() -> Value {
    json!({"capabilities": ["RequestReproduction"]})
}

/// Each tool step, as its tool and outcome.
pub fn tool_steps(run: &Value) -> Vec<String> {
    let tools = items(&run["status"]["steps"]).iter().filter(|step| step["kind"] == "Tool");
    tools.map(|step| format!("{} {}", text(&step["tool"]), text(&step["outcome"]))).collect()
}

impl Tenant {
    #[track_caller]
    pub fn run_when(&self, name: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let run = until(|| self.get(&format!("aiagentrun/{name}")), |run| holds(run) || has_ended(run));
        assert!(holds(&run), "{run:#}");
        run
    }

    #[track_caller]
    pub fn run_in(&self, name: &str, phase: &str) -> Value {
        self.run_when(name, |run| run["status"]["phase"] == phase)
    }

    /// Starts a run, and gives the digest of the action that it comes to wait on.
    #[track_caller]
    pub fn awaiting(&self, name: &str, changes: Value) -> String {
        self.apply(run_of(name, merged(reproducing(), changes)));
        text(&self.run_in(name, "AwaitingApproval")["status"]["pendingAction"]["digest"]).to_owned()
    }

    #[track_caller]
    pub fn investigate(&self, name: &str, changes: Value) -> Value {
        self.apply(run_of(name, changes));
        self.run_when(name, has_ended)
    }

    pub fn sandbox_jobs(&self) -> Vec<Value> {
        items(&self.get("jobs -l ai.forgeyard.dev/sandbox")["items"]).to_vec()
    }

    /// The Job `j`, which fails at its deadline with no need of a node.
    pub fn failed_job(&self, script: &str) {
        let template =
            json!({"spec": pod("", script, json!({}), json!({"nodeSelector": {"pool": "nowhere"}}))["spec"]});
        self.apply(json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "j"}, "spec": {"activeDeadlineSeconds": 1, "template": template}}));
        until(|| self.get("job/j"), |job| condition(job, "Failed")["status"] == "True");
    }
}

impl Person {
    /// The admission policy may have been changed a moment ago, and is then not trusted yet.
    pub fn once_trusted(&self, words: &str) -> Result<String, String> {
        until(
            || self.try_run(words, ""),
            |said| !said.as_ref().is_err_and(|error| error.contains("AdmissionNotEnforced")),
        )
    }
}

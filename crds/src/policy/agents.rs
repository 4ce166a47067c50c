//! A policy's rules for agents.

use forgeyard_domain::{
    agent::Tool,
    reason::{Problem, Reason},
};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AiPolicy, Policies};
use crate::{MAX_STEPS, RunBudget, Span};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Agents {
    /// If false, every AiAgentRun is refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    /// The only tools that a run may use, whatever its capabilities. CreateRecommendation need not be listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 16))]
    pub tools: Option<Vec<Tool>>,
    /// Tools that run with no approval. Only a policy in the install namespace can delegate one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 16))]
    pub delegated_tools: Option<Vec<DelegableTool>>,
    /// If true, a run with no sandbox image may run the failed container's image and command. Any false overrules it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reproduce_subject: Option<bool>,
    /// The most steps that a run gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = MAX_STEPS))]
    pub max_steps: Option<i32>,
    /// The most sandbox Jobs that a run gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 100))]
    pub max_sandbox_jobs: Option<i32>,
    /// How long an action waits for approval. The default is 1h.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_timeout: Option<Span>,
}

// Only tools of the class ReversibleLowRisk belong here.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum DelegableTool {
    RequestReproduction,
}

fn agents<'a>(policies: impl IntoIterator<Item = &'a AiPolicy>) -> impl Iterator<Item = &'a Agents> {
    policies.into_iter().filter_map(|policy| policy.spec.agents.as_ref())
}

impl Policies<'_> {
    pub fn admit_run(&self) -> Result<(), Problem> {
        self.admit_task(forgeyard_domain::routing::TaskType::RootCauseHypothesis)?;
        self.unless(Reason::Disabled, "has agents.enabled: false", |spec| {
            spec.agents.as_ref().is_some_and(|agents| agents.enabled == Some(false))
        })
    }

    pub fn admit_tool(&self, tool: Tool) -> Result<(), Problem> {
        self.unless(Reason::ToolNotAllowed, &format!("does not have {tool} in agents.tools"), |spec| {
            let allowed = spec.agents.as_ref().and_then(|agents| agents.tools.as_ref());
            tool != Tool::CreateRecommendation && allowed.is_some_and(|allowed| !allowed.contains(&tool))
        })
    }

    pub fn delegates(&self, tool: Tool) -> bool {
        let delegable = (tool == Tool::RequestReproduction).then_some(DelegableTool::RequestReproduction);
        let lists = |agents: &Agents| Some(agents.delegated_tools.as_ref()?.iter().any(|it| Some(*it) == delegable));
        agents(self.admins.iter().copied()).any(|it| lists(it) == Some(true))
            && agents(self.all()).all(|it| lists(it) != Some(false))
    }

    pub fn may_reproduce_subject(&self) -> bool {
        agents(self.all()).filter_map(|agents| agents.reproduce_subject).reduce(|a, b| a && b).unwrap_or(false)
    }

    pub fn approval_timeout(&self) -> SignedDuration {
        let stated = |policies: &[&AiPolicy]| {
            agents(policies.iter().copied()).filter_map(|it| Some(it.approval_timeout?.duration())).min()
        };
        let admins = stated(&self.admins).unwrap_or(SignedDuration::from_hours(1));
        stated(&self.tenants).map_or(admins, |own| own.min(admins))
    }

    /// What a run gets, given what it asks for.
    pub fn run_budget(&self, asked: RunBudget) -> RunBudget {
        let least = |asked: i32, cap: fn(&Agents) -> Option<i32>| {
            Some(agents(self.all()).filter_map(cap).fold(asked, i32::min))
        };
        RunBudget {
            common: self.budget(asked.common),
            max_steps: least(asked.steps() as i32, |it| it.max_steps),
            max_sandbox_jobs: least(asked.sandbox_jobs(), |it| it.max_sandbox_jobs),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{super::applied::tests::*, *};

    #[test]
    fn only_an_admin_delegates_and_a_tenant_can_take_it_back() {
        let listing = |namespace, tools: &[&str]| policy(namespace, json!({"agents": {"delegatedTools": tools}}));
        let (admins, own) = (listing("system", &["RequestReproduction"]), listing("ci", &["RequestReproduction"]));
        let delegates = |all: &[AiPolicy]| applied(all).delegates(Tool::RequestReproduction);
        assert_eq!(
            [delegates(&[own]), delegates(&[admins.clone(), listing("ci", &[])]), delegates(&[admins])],
            [false, false, true]
        );
    }

    #[test]
    fn policy_caps_steps_and_jobs() {
        let all = [
            policy("system", json!({"agents": {"maxSteps": 6}})),
            policy("ci", json!({"agents": {"maxSteps": 40, "maxSandboxJobs": 1}})),
        ];
        let given = applied(&all).run_budget(RunBudget { max_steps: Some(30), ..RunBudget::default() });
        assert_eq!((given.steps(), given.sandbox_jobs()), (6, 1));
    }
}

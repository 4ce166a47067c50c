//! Starting an AiAgentRun, following its steps, and steering it.

mod approval;
mod source;

use std::io::IsTerminal;

use forgeyard_client::{Cluster, name_prefix, runs};
use forgeyard_crds::{
    AiAgentRun, AiAgentRunSpec, AiAgentRunStatus, Budget, Control, PendingAction, RunBudget, Sandbox, Span, Step,
    StepKind, Subject, reading_tools,
};
use forgeyard_domain::{agent::Tool, lifecycle::Action, reason::Reason, text::one_line};
use futures::StreamExt;
use kube::ResourceExt;
use serde_json::json;

use self::approval::{answers, decide, is_yes};
pub(crate) use self::{
    approval::answer,
    source::{bisect, fix},
};
use crate::{
    args::{CLUSTER_SUBJECTS, Investigate, cluster_subject},
    error::CliError,
    output::{self, Format, Report},
    progress::Progress,
    tasks,
};

pub(crate) async fn investigate(cluster: &Cluster, asked: Investigate, format: Format) -> Result<(), CliError> {
    let object =
        cluster_subject(&asked.subject).ok_or_else(|| CliError::Usage(format!("expected {CLUSTER_SUBJECTS}")))?;
    let prefix = name_prefix("investigate", &object.name);
    let max_duration = Some(Span::from_secs(asked.timeout.as_secs().unsigned_abs()));
    let sandbox = Sandbox { image: asked.image, command: asked.command, repeats: asked.repeats, ..Sandbox::default() };
    let subject = Subject { object: Some(object), ..Subject::default() };
    let capabilities =
        asked.capabilities.unwrap_or_else(|| [reading_tools(), vec![Tool::RequestReproduction]].concat());
    let spec = AiAgentRunSpec {
        budget: Some(RunBudget {
            common: Budget { max_duration, max_cost: asked.max_cost, max_total_tokens: None },
            max_steps: asked.max_steps,
            max_sandbox_jobs: asked.repeats,
        }),
        sandbox: Some(sandbox).filter(|sandbox| *sandbox != Sandbox::default()),
        ..runs::spec(asked.goal, subject, capabilities)
    };
    let run = carry_out(cluster, spec, prefix).await?;
    let ending = stopped(&run);
    let is_untried = run.spec.capabilities.contains(&Tool::RequestReproduction)
        && run.steps().iter().all(|step| step.tool != Some(Tool::RequestReproduction.to_string()));
    let advice = if run.spec.sandbox.iter().any(|it| it.image.is_some()) {
        ""
    } else {
        " To allow that, pass --image and a command."
    };
    output::print(&tasks::present(cluster, run.into()).await?, format)?;
    if is_untried {
        eprintln!("It was not run again, so flakiness is untested.{advice}");
    }
    ending
}

/// Ctrl-C cancels the run.
async fn carry_out(cluster: &Cluster, spec: AiAgentRunSpec, prefix: String) -> Result<AiAgentRun, CliError> {
    let run = cluster.create(AiAgentRun::new("", spec), prefix).await?;
    let name = run.name_any();
    eprintln!("Started aiagentrun/{name}.");
    tokio::select! {
        run = follow(cluster, run) => run,
        _ = tokio::signal::ctrl_c() => {
            control(cluster, &name, Control::Cancel).await?;
            eprintln!("Cancelled aiagentrun/{name}.");
            Err(CliError::Interrupted)
        }
    }
}

fn stopped(run: &AiAgentRun) -> Result<(), CliError> {
    match run.succeeded().filter(|end| end.reason != Reason::Succeeded) {
        Some(end) => Err(CliError::Failed(format!("the run was stopped ({}). {}", end.reason, end.message))),
        None => Ok(()),
    }
}

/// Tells each step as it ends, on stderr.
async fn follow(cluster: &Cluster, mut run: AiAgentRun) -> Result<AiAgentRun, CliError> {
    let (mut told, mut shown, mut progress) = (0, None, Progress::default());
    let mut changes = cluster.changes(&run).fuse();
    let (mut lines, mut is_asking) = (answers(), false);
    loop {
        let status = run.status.clone().unwrap_or_default();
        for step in status.steps.iter().skip(told).take_while(|step| step.finished_at.is_some()) {
            told += 1;
            progress.tell(&describe(told, step, &status));
        }
        if run.is_finished() {
            return Ok(run);
        }
        let pending = status.pending_action.as_ref().map(|pending| pending.proposal.digest);
        match &status.pending_action {
            Some(action) if shown != pending => {
                shown = pending;
                let (told, is_whole) = offer(cluster, &run, action).await;
                progress.tell(&told);
                is_asking = is_whole;
                // What was typed before the action was shown is no answer to it.
                while lines.try_recv().is_ok() {}
            }
            Some(_) => {}
            None => progress.spin(run.succeeded().map_or("Waiting for the operator.", |condition| &condition.message)),
        }
        tokio::select! {
            changed = changes.select_next_some() => run = changed?,
            Some(line) = lines.recv(), if pending.is_some() && is_asking => {
                let action = if is_yes(&line) { Action::Approve } else { Action::Deny };
                if let Err(error) = decide(cluster, &run, action, pending).await {
                    progress.tell(&format!("error: {error}"));
                }
            }
        }
    }
}

/// With whether it could be shown. If not, nothing that is typed approves it.
async fn offer(cluster: &Cluster, run: &AiAgentRun, action: &PendingAction) -> (String, bool) {
    let command = format!("forgeyard ai approve {} -n {}", run.name_any(), cluster.namespace);
    match approval::show(cluster, run, action).await {
        Ok(shown) if std::io::stdin().is_terminal() => {
            (format!("{shown}\n{} Or, from anywhere: {command}", approval::question(action)), true)
        }
        Ok(shown) => (format!("{shown}\nTo let it run: {command} --digest {}", action.proposal.digest), true),
        Err(error) => {
            let tool = action.proposal.tool;
            (
                format!(
                    "{tool} waits for approval, and cannot be shown here: {error}\nOne who may read it can run: {command}"
                ),
                false,
            )
        }
    }
}

fn describe(number: usize, step: &Step, status: &AiAgentRunStatus) -> String {
    let (plan, provider) = (&status.plan, step.attempts.last().map_or("", |attempt| &attempt.provider));
    let is_draft = |step: &&Step| step.kind == StepKind::Draft && step.outcome == Reason::Succeeded;
    let round = status.steps.iter().take(number).filter(is_draft).count().saturating_sub(1);
    let has_objected =
        status.verification.iter().filter_map(|it| it.rounds.get(round)).any(|it| !it.findings.is_empty());
    let tool = step.tool.as_deref().unwrap_or_default();
    let input = step.input.as_deref().filter(|input| *input != "{}").map(|input| format!(" {}", one_line(input, 120)));
    let what = match (step.kind, step.outcome) {
        (StepKind::Plan, Reason::Succeeded) => {
            plan.iter().fold("Plan:".to_owned(), |text, item| format!("{text}\n    - {item}"))
        }
        (StepKind::Model, Reason::Succeeded) => format!("Chose {tool}. {}", step.why.as_deref().unwrap_or_default()),
        (StepKind::Tool, Reason::Succeeded) => format!("{tool}{}: {}", input.unwrap_or_default(), step.message),
        (StepKind::Tool, outcome) => {
            format!("{tool}{} did not run ({outcome}). {}", input.unwrap_or_default(), step.message)
        }
        (StepKind::Draft, Reason::Succeeded) => format!("{provider} drafted a patch."),
        (StepKind::Verify, Reason::Succeeded) => step.message.clone(),
        (StepKind::Review, Reason::Succeeded) if has_objected => format!("{provider} reviewed it, and objects."),
        (StepKind::Review, Reason::Succeeded) => format!("{provider} reviewed it, and has no objection."),
        (kind, outcome) => format!("{kind} step failed ({outcome}). {}", one_line(&step.message, 300)),
    };
    format!("{number:>2}. {what}")
}

pub(crate) async fn control(cluster: &Cluster, name: &str, control: Control) -> Result<Report, CliError> {
    let name = runs::control(cluster, name, control).await?.name_any();
    let done = match control {
        Control::Run => "resumed",
        Control::Pause => "paused",
        Control::Cancel => "cancelled",
    };
    Ok(Report::of(&json!({"run": name, "control": control}), vec![format!("aiagentrun/{name} {done}")]))
}

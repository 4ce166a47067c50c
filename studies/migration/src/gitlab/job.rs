//! One job, with all that it inherits.

use forgeyard_workflows::{
    gitlab::Composed,
    yaml::{Entry, Node},
};
use regex::regex;

use super::{
    reuse::is_unresolved,
    rules::{self, MANUAL},
    settings::{artifacts, container, parallel, retry, seconds, services, waits_for},
    variables::{Scope, Unset},
};
use crate::{
    condition::Condition,
    ledger::{AFTER_FAILURE, DEFAULT_IMAGE, FINALLY, MAY_FAIL, NO_CACHE, Need, RUN_TIMEOUT},
    plan::{Job, Outcome, Plan, Refused, Step, Variables, Watched, literal},
    script,
};

/// As GitLab's runner does, it takes bash where the image has it.
const SHELL: &str = "#!/bin/sh\n[ -n \"$BASH_VERSION\" ] || ! command -v bash > /dev/null || exec bash \"$0\"\n\
                     set -e; if (set -o pipefail) 2> /dev/null; then set -o pipefail; fi\n";

/// Where a job stands among the others.
pub(super) struct Seat<'a> {
    /// The last jobs of the earlier stages.
    pub(super) before: &'a [String],
    pub(super) always: &'a Condition,
    pub(super) is_staged: bool,
    pub(super) is_last: bool,
    pub(super) is_needed: bool,
    pub(super) composed: &'a Composed,
}

pub(super) fn needs(job: &Node) -> impl Iterator<Item = &str> {
    job.get("needs").map_or(&[][..], Node::items).iter().filter_map(|it| it.text().or(it.text_at("job")))
}

/// Gives what must hold for the jobs that wait for it to go on.
pub(super) fn read(entry: &Entry, scope: &Scope, seat: &Seat, plan: &mut Plan) -> Result<Condition, Refused> {
    let (node, mut scope) = (&entry.value, scope.with(&entry.value, plan));
    let mut job =
        Job { id: entry.key.clone(), needs: seat.before.to_vec(), when: vec![seat.always.clone()], ..Job::default() };
    node.entry("parallel").into_iter().for_each(|it| parallel(it, &mut scope, &mut job, plan));
    job.variables = scope.variables(plan).with(&Variables(vec![("CI".to_owned(), "true".to_owned())]));
    scope.fixed.set("CI_JOB_NAME", literal(&entry.key));
    scope.fixed.set("CI_JOB_STAGE", literal(node.text_at("stage").unwrap_or("test")));
    let (mut waits, mut blocks) = (Condition::Is(false), seat.is_needed);
    for field @ Entry { key, place, value } in node.entries() {
        if is_unresolved(field, seat.composed) {
            plan.ledger.unknown(*place, Need::Step, "What it refers to is in none of the files.");
            job.steps.push(Step::stopped(*place, &format!("{key}, which refers to something that was not given")));
            continue;
        }
        match (&**key, value.text().unwrap_or_default()) {
            ("extends", _) | ("when", "on_success") | ("allow_failure" | "interruptible", "false") => {
                plan.ledger.exact(*place)
            }
            ("stage", _) if seat.is_staged => plan.ledger.exact(*place),
            ("stage", _) => {
                plan.ledger.unknown(*place, Need::Unknown, "It is not one of the stages. The job comes last.")
            }
            ("inherit", _) => plan
                .ledger
                .block(node, key)
                .entries()
                .iter()
                .filter(|it| matches!(&*it.key, "default" | "variables"))
                .for_each(|it| plan.ledger.exact(it.place)),
            ("image", _) => job.image = container(field.place, value, &scope, &mut job, plan).map(|it| it.image),
            ("services", _) => services(field, &scope, &mut job, plan),
            ("needs", _) => waits_for(field, seat, &mut job, plan),
            ("rules", _) => {
                let ruled =
                    rules::read(field, &scope, Some((&entry.key, node.text_at("when").unwrap_or_default())), plan);
                job.when.push(ruled.runs);
                (waits, blocks) =
                    (ruled.waits, blocks || ruled.blocks && node.text_at("allow_failure") != Some("true"));
            }
            ("only" | "except", _) => job.when.push(rules::listed(field, &scope, plan)),
            ("when", "manual") => {
                plan.ledger.check(*place, Need::Condition, MANUAL);
                if node.get("rules").is_none() {
                    waits = rules::started(&entry.key, plan).negated();
                    job.when.push(waits.clone().negated());
                    blocks |= node.text_at("allow_failure") == Some("false");
                }
            }
            ("when", "always") if !seat.is_last || seat.is_needed => {
                plan.ledger.near(*place, "It does not run after a failure.")
            }
            ("when", when @ ("always" | "on_failure")) if !seat.is_needed => {
                let (outcome, note) =
                    if when == "always" { (Outcome::Any, FINALLY) } else { (Outcome::Failed, AFTER_FAILURE) };
                job.after = Some((Watched::Ancestors, outcome));
                plan.ledger.near(*place, note);
            }
            ("when" | "start_in", when) => {
                job.steps.push(plan.stop(*place, &format!("{key}: {when}"), "Tekton cannot start a task in this way."))
            }
            ("allow_failure", "true") => {
                job.may_fail = true;
                plan.ledger.near(*place, MAY_FAIL);
            }
            ("retry", _) => retry(field, node, &mut job, plan),
            ("timeout", text) if seconds(text).is_some() => {
                job.seconds = seconds(text);
                plan.ledger.near(*place, RUN_TIMEOUT);
            }
            ("artifacts", _) => artifacts(node, &job, plan),
            ("dependencies", _) => {
                plan.ledger.near(*place, "The job sees what every earlier job left in the workspace.")
            }
            ("trigger" | "release" | "pages" | "secrets" | "id_tokens" | "identity" | "run" | "hooks", _) => {
                job.steps.push(plan.stop(*place, key, "GitLab itself does this, and Tekton has nothing like it."));
            }
            ("environment", _) => {
                plan.ledger.lost(*place, Need::Control, "Tekton has no environments, and so none of their approvals.");
                job.steps.push(Step::stopped(*place, "the environment and its protection rules"));
            }
            ("resource_group" | "interruptible", _) => {
                plan.ledger.lost(*place, Need::Control, "Tekton neither queues nor cancels the runs of a group.")
            }
            ("tags", _) => {
                plan.ledger.lost(*place, Need::Image, "Choose the nodes with the PipelineRun's podTemplate.")
            }
            ("cache", _) => plan.ledger.lost(*place, Need::Other, NO_CACHE),
            ("coverage" | "allow_failure" | "manual_confirmation", _) => {
                plan.ledger.lost(*place, Need::Other, "Tekton has no such setting.")
            }
            _ => {}
        }
    }
    if job.when.contains(&Condition::Is(false)) {
        plan.ledger.check(entry.place, Need::Condition, "With the values in the file its rules never let it run.");
    }
    if entry.key == "pages" {
        plan.ledger.check(entry.place, Need::Step, "Nothing publishes its files as GitLab Pages.");
        job.steps.push(Step::stopped(entry.place, "publishing to GitLab Pages"));
    }
    if node.get("script").is_none() && job.steps.is_empty() {
        job.steps.push(Step::stopped(entry.place, "a job whose script was not given"));
    }
    let main = steps(node, &["before_script", "script"], &scope, &job, plan);
    job.steps.extend(main);
    let after = steps(node, &["after_script"], &scope, &job, plan);
    let after = Job { may_fail: true, ..job.followed_by("after", Outcome::Any, after) };
    let note = if job.after.is_some() { "It is a finally task like its job, and runs beside it." } else { FINALLY };
    node.entry("after_script").into_iter().for_each(|it| plan.ledger.near(it.place, note));
    plan.add(job)?;
    if !after.steps.is_empty() {
        plan.add(after)?;
    }
    Ok(if blocks { waits.negated() } else { Condition::default() })
}

/// The lines share a shell, so they stay in one step. A template splits them only where none can affect another.
fn steps(node: &Node, keys: &[&str], scope: &Scope, job: &Job, plan: &mut Plan) -> Vec<Step> {
    let entries = keys.iter().filter_map(|key| node.entry(key));
    let lines = entries.clone().flat_map(|entry| entry.value.items().iter().map(move |line| (entry, line)));
    let is_lasting = |text: &str| {
        script::leaves_state(text)
            || regex!(r"(?m)(?:^|[;&]\s*)(?:cd|export|source|\.|eval|set|pushd)\s|^\w+=").is_match(text)
    };
    let (mut steps, mut may_split) = (Vec::<Step>::new(), job.matrix.is_empty());
    entries.for_each(|entry| plan.ledger.exact(entry.place));
    for (entry, line) in lines.clone() {
        let Some(text) = line.text().filter(|it| !it.contains("$[[")) else {
            steps.push(plan.stop(entry.place, "a line that is not plain text", "One of its lines is not plain text."));
            continue;
        };
        if let Some(called) = may_split.then(|| plan.command(entry.place, text)).flatten() {
            steps.push(called);
            continue;
        }
        may_split &= !is_lasting(text);
        if steps.last().is_none_or(|last| last.script.is_empty()) {
            steps.push(Step { shell: SHELL.to_owned(), ..Step::default() });
        }
        let Some(step) = steps.last_mut() else { continue };
        (step.place, step.name) = (entry.place, entry.key.clone());
        step.script.extend([text.trim_end(), "\n"]);
    }
    for step in &mut steps {
        for name in script::inputs(&step.script).iter().filter(|it| job.variables.get(it).is_none()) {
            scope.named(name, Unset::Secret, plan).into_iter().for_each(|value| step.variables.set(name, value));
        }
    }
    // Each key is judged by its own lines, since only the last names the step.
    for (Entry { place, .. }, line) in lines {
        let script = line.text().unwrap_or_default().to_owned();
        if script::inputs(&script).iter().any(|name| steps.iter().any(|it| it.variables.get(name).is_some())) {
            plan.ledger.near(*place, "The variables that GitLab gave it come from params and from a Secret.");
        }
        if job.image.is_none() {
            plan.ledger.near(*place, DEFAULT_IMAGE);
        }
        script::review(&mut Step { place: *place, script, ..Step::default() }, &mut plan.ledger);
    }
    steps
}

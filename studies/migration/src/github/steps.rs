//! A job's steps.

use forgeyard_workflows::yaml::{Entry, Node};
use regex::regex;

use super::{
    actions, flag, minutes,
    values::{Scope, context, interpreter},
};
use crate::{
    ledger::{FINALLY, Need},
    plan::{Job, Outcome, Plan, Step, is_secret},
    script::{self, BASH, SH},
};

/// The files through which a step talks to later ones, and the line by which those read each.
const FILES: [(&str, &str, &str); 4] = [
    ("GITHUB_ENV", "/workspace/github-env", "while IFS= read -r line; do export \"$line\"; done < \"$GITHUB_ENV\"\n"),
    (
        "GITHUB_PATH",
        "/workspace/github-path",
        "while IFS= read -r line; do PATH=\"$line:$PATH\"; done < \"$GITHUB_PATH\"\n",
    ),
    ("GITHUB_OUTPUT", "/dev/null", ""),
    ("GITHUB_STEP_SUMMARY", "/dev/stdout", ""),
];

/// Adds them to the job, but for those that run only after a failure, which it gives.
pub(super) fn read(node: &Node, scope: &Scope, job: &mut Job, plan: &mut Plan) -> Vec<Step> {
    let (mut on_failure, mut image) = (Vec::new(), None);
    for node in plan.ledger.block(node, "steps").items() {
        let (mut own, mut variables) = (scope.clone(), Default::default());
        let stops = scope.define(node, &mut variables, plan);
        own.variables = own.variables.with(&variables);
        let mut step = Step { variables, image: image.clone(), ..Step::default() };
        let mut outcome = Outcome::Passed;
        for field @ Entry { key, place, value } in node.entries() {
            match &**key {
                "name" if value.text().is_some_and(|it| !it.contains("${{")) => plan.ledger.exact(*place),
                "name" => plan.ledger.near(*place, "The step's name lacks its expressions."),
                "id" => plan.ledger.near(*place, "It only names the step. Nothing can read the step's outputs."),
                "if" => (step.when, outcome) = own.condition(field, plan),
                "timeout-minutes" => step.seconds = minutes(field, plan),
                "continue-on-error" => step.may_fail = flag(field, plan),
                _ if node.entry("run").is_some() => own.set(field, plan),
                _ => {}
            }
        }
        let made = match (node.entry("run"), node.entry("uses")) {
            (Some(entry), None) => Some(run(entry, step, &own, job, plan)),
            (None, Some(entry)) => actions::read(node, entry, step, &own, job, &mut image, plan),
            _ => Some(Step::stopped(node.place, "a step that is neither run nor uses")),
        };
        if let Some(env) = node.entry("env").filter(|_| made.as_ref().is_none_or(|it| it.call.is_some())) {
            plan.ledger.lost(env.place, Need::Other, "What takes this step's place takes no variables.");
        }
        let Some(mut step) = made else {
            node.entry("name").into_iter().for_each(|it| plan.ledger.near(it.place, "No step is left to bear it."));
            continue;
        };
        step.stop = step.stop.or(stops.into_iter().find_map(|it| it.stop));
        if let Some(name) = node.text_at("name").or(node.text_at("id")) {
            step.name = regex!(r"\$\{\{.*?\}\}").replace_all(name, "").into_owned();
        }
        if outcome == Outcome::Failed && job.after.is_some() {
            let note = "Its job is a finally task, and nothing can run after one of those has failed.";
            let place = node.entry("if").map_or(step.place, |it| it.place);
            let stop = plan.stop(place, "a step that runs after a finally task has failed", note).stop;
            job.steps.push(Step { place, stop, call: None, ..step });
            continue;
        }
        let note = match outcome {
            Outcome::Passed => None,
            Outcome::Any => Some("It runs only if the steps before it pass. Move it to finally if it must always run."),
            Outcome::Failed => Some(FINALLY),
        };
        node.entry("if")
            .zip(note)
            .into_iter()
            .for_each(|(entry, note)| plan.ledger.check(entry.place, Need::Condition, note));
        if outcome == Outcome::Failed { on_failure.push(step) } else { job.steps.push(step) }
    }
    // One image for all of a job's scripts is said once.
    if job.image.is_none() && job.steps.iter().all(|it| it.image == image || it.script.is_empty()) {
        job.image = image;
        job.steps.iter_mut().for_each(|step| step.image = None);
    }
    on_failure
}

fn run(Entry { place, value, .. }: &Entry, mut step: Step, scope: &Scope, job: &mut Job, plan: &mut Plan) -> Step {
    let text = value.text().unwrap_or_default();
    let may_split = job.matrix.is_empty() && scope.folder.is_none();
    if let Some(called) = may_split.then(|| plan.command(*place, text)).flatten() {
        return Step { place: *place, name: called.name, call: called.call, ..step };
    }
    plan.ledger.exact(*place);
    (step.place, step.name) = (*place, script::title(text));
    let mut lost = None;
    step.shell = match scope.shell.as_deref() {
        None if job.image.is_none() => BASH.to_owned(),
        None => SH.to_owned(),
        Some(shell) if let Some(lines) = interpreter(shell) => lines.to_owned(),
        Some(other) => {
            lost = plan.stop(*place, &format!("the shell {other}"), "The draft does not carry its shell over.").stop;
            SH.to_owned()
        }
    };
    if job.image.is_none() && step.image.is_some() {
        plan.ledger.near(*place, "It runs in its toolchain's image, which lacks the runner's other tools.");
    }
    if regex!(r"::(?:set-|save-state|add-|stop-commands|error|warning|notice|(?:end)?group)").is_match(text) {
        plan.ledger.near(*place, "Its workflow commands, such as ::add-mask::, are only printed.");
    }
    if let Some(folder) = &scope.folder {
        step.folder = scope.value(folder, plan).filter(|it| !is_secret(it));
        if step.folder.is_none() {
            lost = plan.stop(*place, "the working directory", "The draft cannot work out its working directory.").stop;
        }
    }
    scope.script(text, &mut step, plan);
    step.stop = step.stop.or(lost);
    for (name, _, line) in FILES.iter().filter(|it| !it.2.is_empty() && job.variables.get(it.0).is_some()) {
        if script::is_shell(&step.shell) {
            step.script = format!("[ ! -f \"${name}\" ] || {line}{}", step.script);
        }
    }
    for name in script::inputs(text).iter().filter(|it| scope.variables.get(it).is_none()) {
        match (FILES.iter().find(|it| it.0 == name), name.strip_prefix("GITHUB_"), &**name) {
            (Some((_, path, line)), ..) => {
                job.variables.set(name, *path);
                let note = if line.is_empty() {
                    "Nothing reads its outputs or its summary."
                } else {
                    "Later steps read what it exports, one line each."
                };
                plan.ledger.near(*place, note);
            }
            (_, Some(key), _) => {
                step.variables.set(name, context(&key.to_ascii_lowercase(), plan));
                plan.ledger.near(*place, "GitHub's own variables come from params.");
            }
            (.., "RUNNER_OS") => step.variables.set(name, "Linux"),
            (.., "RUNNER_TEMP") => step.variables.set(name, "/workspace"),
            _ if name.starts_with("RUNNER_") || name.starts_with("ACTIONS_") => {
                plan.ledger.near(*place, &format!("{name} is not set."))
            }
            _ => {}
        }
    }
    if job.variables.get("CI").is_none() {
        job.variables.set("CI", "true");
    }
    step
}

//! A GitHub Actions workflow.

mod actions;
mod matrix;
mod steps;
mod values;

use forgeyard_workflows::yaml::{Entry, Node};
use regex::regex;

use self::values::Scope;
use crate::{
    condition::Condition,
    ledger::{AFTER_FAILURE, EARLY_END, FINALLY, MAY_FAIL, NO_TRIGGERS, Need, RUN_TIMEOUT, SIDECAR},
    plan::{Job, Outcome, Plan, Refused, Service, Step, Watched, is_secret, literal},
    tekton::is_image,
};

pub(crate) fn read(workflow: &Node, plan: &mut Plan) -> Result<(), Refused> {
    if let Some(name) = workflow.entry("name") {
        plan.name = name.value.text().map(str::to_owned);
        plan.ledger.exact(name.place);
    }
    triggers(workflow, plan);
    settings(workflow, plan);
    let mut scope = Scope::default();
    scope.read(workflow, plan);
    let jobs = plan.ledger.block(workflow, "jobs").entries();
    for entry in jobs {
        let needs = |job: &Entry| {
            job.value.get("needs").is_some_and(|it| it.items().iter().any(|it| it.text() == Some(&entry.key)))
        };
        job(entry, scope.clone(), jobs.iter().any(needs), plan)?;
    }
    // GitHub skips the jobs that need a skipped one, and Tekton would run them.
    plan.hand_down(|job| job.when.clone());
    Ok(())
}

fn triggers(workflow: &Node, plan: &mut Plan) {
    let Some(on) = workflow.entry("on") else { return };
    if on.value.entries().is_empty() {
        return plan.ledger.lost(on.place, Need::Trigger, NO_TRIGGERS);
    }
    for event in plan.ledger.block(workflow, "on").entries() {
        if !matches!(&*event.key, "workflow_dispatch" | "workflow_call") {
            plan.ledger.lost(event.place, Need::Trigger, NO_TRIGGERS);
            continue;
        }
        plan.ledger.near(event.place, "Start it with tkn pipeline start, or by creating a PipelineRun.");
        for secret in plan.ledger.block(&event.value, "secrets").entries() {
            plan.ledger.lost(
                secret.place,
                Need::Other,
                "A caller cannot pass a secret. The draft reads it from a Secret.",
            );
        }
        for Entry { key, place, value } in plan.ledger.block(&event.value, "inputs").entries() {
            let unset = if value.text_at("type") == Some("boolean") { "false" } else { "" };
            let default = value.text_at("default").or((value.text_at("required") != Some("true")).then_some(unset));
            let description = value.text_at("description").unwrap_or("An input of the workflow.");
            plan.param(&format!("inputs-{key}"), default.filter(|it| !it.contains("${{")), description);
            plan.ledger.near(*place, "It is a param, which takes any text.");
            for field in value.entries() {
                match &*field.key {
                    "description" => plan.ledger.exact(field.place),
                    "default" | "type" | "options" | "required" => {
                        plan.ledger.near(field.place, "It is a param, which takes any text.")
                    }
                    _ => {}
                }
            }
        }
    }
}

/// What a workflow and a job can both have, and Tekton has not.
fn settings(node: &Node, plan: &mut Plan) {
    for Entry { key, place, .. } in node.entries() {
        let (need, note) = match &**key {
            "permissions" => (Need::Control, "Tekton issues no GitHub token. Give your own token these permissions."),
            "concurrency" => (Need::Control, "Tekton neither queues nor cancels the runs of a group."),
            "run-name" => (Need::Other, "Whatever creates the PipelineRun names it."),
            "outputs" => (Need::Other, "Outputs are not carried over. Declare Tekton results for them."),
            _ => continue,
        };
        plan.ledger.lost(*place, need, note);
    }
}

fn job(entry: &Entry, mut scope: Scope, is_needed: bool, plan: &mut Plan) -> Result<(), Refused> {
    let node = &entry.value;
    let mut job = Job { id: entry.key.clone(), ..Job::default() };
    plan.ledger.open(entry.place);
    settings(node, plan);
    matrix::read(node, &mut job, plan);
    scope.matrix = job.matrix.clone();
    job.steps.extend(scope.read(node, plan));
    job.variables = scope.variables.clone();
    for field @ Entry { key, place, value } in node.entries() {
        match &**key {
            "name" => {
                job.title = value.text().filter(|it| !it.contains("${{")).map(str::to_owned);
                match job.title {
                    Some(_) => plan.ledger.exact(*place),
                    None => plan.ledger.near(*place, "The task is named after the job's id."),
                }
            }
            "needs" => {
                job.needs = value.items().iter().filter_map(Node::text).map(str::to_owned).collect();
                plan.ledger.near(*place, EARLY_END);
            }
            "if" => {
                let (when, outcome) = scope.condition(field, plan);
                job.when.push(when);
                match outcome {
                    Outcome::Passed => {}
                    _ if is_needed => {
                        let note = "Only a finally task runs after a failure, and no job can need one.";
                        job.steps.push(plan.stop(*place, "a job that runs after a failure", note));
                    }
                    _ => {
                        job.after = Some((Watched::Ancestors, outcome));
                        plan.ledger.near(*place, if outcome == Outcome::Failed { AFTER_FAILURE } else { FINALLY });
                    }
                }
            }
            "runs-on" => runner(field, &scope, &mut job, plan),
            "timeout-minutes" => job.seconds = minutes(field, plan),
            "continue-on-error" => job.may_fail = flag(field, plan),
            "environment" => {
                plan.ledger.lost(*place, Need::Control, "Tekton has no environments, and so none of their approvals.");
                job.steps.push(Step::stopped(*place, "the environment and its protection rules"));
            }
            "container" => {
                let container = container(field, &scope, &mut job, plan);
                job.image = container.as_ref().map(|it| it.image.clone());
                job.variables = container.unwrap_or_default().variables.with(&job.variables);
            }
            "services" => {
                for service in plan.ledger.block(node, "services").entries() {
                    plan.ledger.check(service.place, Need::Service, SIDECAR);
                    let service = container(service, &scope, &mut job, plan);
                    job.services.extend(service);
                }
            }
            "uses" => {
                let step = actions::reusable(node, field, &scope, &job, plan);
                job.steps.push(step);
            }
            _ => {}
        }
    }
    let on_failure = steps::read(node, &scope, &mut job, plan);
    let last = job.followed_by("on failure", Outcome::Failed, on_failure);
    plan.add(job)?;
    if last.steps.is_empty() { Ok(()) } else { plan.add(last) }
}

fn runner(Entry { place, value, .. }: &Entry, scope: &Scope, job: &mut Job, plan: &mut Plan) {
    let labels: Vec<_> = value.items().iter().filter_map(Node::text).collect();
    let Some(labels) = scope.value(&labels.join(" "), plan).filter(|it| !it.is_empty() && !is_secret(it)) else {
        return plan.ledger.lost(*place, Need::Image, "Choose the nodes with the PipelineRun's podTemplate.");
    };
    plan.ledger.check(*place, Need::Image, "A pod takes the runner's place, with none of its preinstalled tools.");
    const FOREIGN: &str = "[Ww]indows|[Mm]ac[Oo][Ss]";
    let is_foreign = |text: &str| Condition::matches(text.to_owned(), FOREIGN) == Some(Condition::Is(true));
    let mut axes =
        job.matrix.iter().flat_map(|it| &it.0).filter(|(axis, _)| labels.contains(&format!("$(params.{axis})")));
    let when = match () {
        () if is_foreign(&labels.replace("$(", "")) => Some(Condition::default()),
        () if axes.any(|(_, value)| is_foreign(value)) => Condition::matches(labels.clone(), FOREIGN),
        () => None,
    };
    if let Some(when) = when {
        let note = "The draft runs only on Linux, and fails for Windows and macOS.";
        job.steps.push(Step { when, ..plan.stop(*place, "Windows or macOS", note) });
    }
}

fn container(entry: &Entry, scope: &Scope, job: &mut Job, plan: &mut Plan) -> Option<Service> {
    let node = &entry.value;
    let image = node.text().or(node.text_at("image")).and_then(|it| scope.value(it, plan)).filter(|it| is_image(it));
    let Some(image) = image else {
        job.steps.push(plan.stop(
            entry.place,
            &format!("the image of {}", entry.key),
            "The draft cannot work out its image.",
        ));
        return None;
    };
    plan.ledger.exact(entry.place);
    let mut service = Service { name: entry.key.clone(), image, ..Service::default() };
    job.steps.extend(scope.define(node, &mut service.variables, plan));
    for Entry { key, place, value } in node.entries() {
        let health =
            regex!(r#"--health-cmd[ =](?:"([^"]*)"|'([^']*)'|(\S+))"#).captures(value.text().unwrap_or_default());
        match (&**key, health) {
            ("image", _) => plan.ledger.exact(*place),
            ("ports", _) => plan.ledger.near(*place, SIDECAR),
            ("options", Some(health)) if entry.key != "container" && !health[0].contains("${{") => {
                service.probe = health.iter().skip(1).flatten().next().map(|it| literal(it.as_str()));
                plan.ledger.near(*place, "The health command is a readiness probe. Other options are left out.");
            }
            ("options" | "volumes", _) => plan.ledger.lost(*place, Need::Other, "Set it in the pod's terms."),
            ("credentials", _) => {
                plan.ledger.lost(*place, Need::Other, "Give the ServiceAccount an image pull secret.")
            }
            _ => {}
        }
    }
    Some(service)
}

fn minutes(entry: &Entry, plan: &mut Plan) -> Option<u64> {
    let minutes = entry.value.text().and_then(|it| it.parse::<u32>().ok()).filter(|it| *it > 0);
    match minutes {
        Some(_) => plan.ledger.near(entry.place, RUN_TIMEOUT),
        None => plan.ledger.lost(entry.place, Need::Other, "Only a fixed number is carried over."),
    }
    minutes.map(|it| u64::from(it) * 60)
}

fn flag(entry: &Entry, plan: &mut Plan) -> bool {
    match entry.value.text() {
        Some("false") => plan.ledger.exact(entry.place),
        Some("true") => plan.ledger.near(entry.place, MAY_FAIL),
        _ => plan.ledger.lost(entry.place, Need::Other, "Only true or false is carried over. A failure fails the run."),
    }
    entry.value.text() == Some("true")
}

//! A declarative Jenkinsfile.

mod matrix;
mod scope;
mod steps;
mod syntax;
mod tokens;

use regex::regex;

use self::{
    scope::{Scope, told},
    syntax::Statement,
};
use crate::{
    ledger::{NO_TRIGGERS, Need, Outline, RUN_TIMEOUT, SHARED_CHECKOUT},
    plan::{Job, Outcome, Plan, Refused, Step, Watched},
    tekton::is_image,
};

/// Such a file is taken, so that its user is told why it cannot be read.
pub(crate) fn is_scripted(text: &str) -> bool {
    regex!(r"(?m)^node\s*(?:\(.*\))?\s*\{").is_match(text) && text.contains("stage")
}

pub(crate) fn read(text: &str, plan: &mut Plan) -> Result<Vec<Outline>, Refused> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let statements = syntax::parse(&text)?;
    let outlines: Vec<_> = statements.iter().map(Statement::outline).collect();
    Outline::limit(&outlines)?;
    let pipeline =
        statements.iter().find(|it| it.name == "pipeline" && !it.block.is_empty()).ok_or(Refused::Scripted)?;
    let assignments = regex!(r"(?m)(?:\bdef +|\benv\.|^\s*(?:\w+ +)?)(\w+) *=[^=~]").captures_iter(&text);
    plan.assigned = assignments.map(|it| it[1].to_owned()).collect();
    plan.is_cloned = pipeline
        .inner("options")
        .and_then(|it| it.inner("skipDefaultCheckout"))
        .is_none_or(|it| it.plain("") == Some("false"));
    plan.ledger.open(pipeline.place);
    let mut scope = Scope::default();
    pipeline.inner("parameters").into_iter().for_each(|it| scope::parameters(it, &mut scope, plan));
    body(pipeline, None, scope, Vec::new(), plan)?;
    for other in statements.iter().filter(|it| it.place != pipeline.place) {
        plan.ledger.unknown(
            other.place,
            Need::Unknown,
            "It is Groovy outside the pipeline block, which is not carried over.",
        );
    }
    Ok(outlines)
}

/// What a pipeline, a stage and a matrix have in common. `id` is a stage's. It gives the jobs that end it.
fn body(
    node: &Statement,
    id: Option<String>,
    mut scope: Scope,
    before: Vec<String>,
    plan: &mut Plan,
) -> Result<Vec<String>, Refused> {
    for directive in ["environment", "agent", "tools", "options", "when", "input", "triggers"] {
        for given in node.block.iter().filter(|it| it.name == directive) {
            match directive {
                "environment" => scope::environment(given, &mut scope, plan),
                "agent" => agent(given, &mut scope, plan),
                "tools" => {
                    plan.ledger.lost(given.place, Need::Image, "Jenkins installed these. The image must have them.")
                }
                "options" => options(given, id.is_none(), &mut scope, plan),
                "when" => scope.when.extend(scope::when(given, &scope.variables, plan)),
                "input" => {
                    let note = "Tekton cannot wait for a person. End the pipeline here, or add an approval task.";
                    scope.steps.push(plan.stop(given.place, "an approval", note));
                }
                _ => plan.ledger.lost(given.place, Need::Trigger, NO_TRIGGERS),
            }
        }
    }
    let (mut ends, mut own, first) = (before, None, plan.jobs.len());
    for given in &node.block {
        match (given.name, &id) {
            ("steps", Some(id)) if own.is_none() => {
                plan.ledger.open(given.place);
                let mut job = Job { id: id.clone(), needs: ends, ..scope.clone() };
                job.steps.extend(steps::read(&given.block, &Step::default(), &scope, plan));
                plan.add(job)?;
                (ends, own) = (vec![id.clone()], Some(id.clone()));
            }
            ("stages", _) => {
                plan.ledger.open(given.place);
                for inner in &given.block {
                    ends = stage(inner, &scope, ends, plan)?;
                }
            }
            ("parallel", Some(_)) => {
                plan.ledger
                    .near(given.place, "Its stages share one workspace, and none starts after another has failed.");
                let each = given.block.iter().map(|inner| stage(inner, &scope, ends.clone(), plan));
                ends = each.collect::<Result<Vec<_>, _>>()?.concat();
                ends.sort();
                ends.dedup();
            }
            ("matrix", Some(id)) => {
                let mut scope = scope.clone();
                matrix::read(given, &mut scope, plan);
                ends = body(given, Some(id.clone()), scope, ends, plan)?;
            }
            ("failFast", _) => plan.ledger.lost(given.place, Need::Other, "Tekton lets running tasks finish."),
            _ => {}
        }
    }
    let inner = plan.jobs.iter().skip(first).filter(|job| job.after.is_none()).map(|job| job.id.clone());
    let watched = if id.is_some() { Watched::Jobs(inner.collect()) } else { Watched::Pipeline };
    // The status of its own task says whether its conditions held.
    scope.when.retain(|_| own.is_none());
    for given in node.block.iter().filter(|it| it.name == "post") {
        post(given, id.as_deref(), &watched, &scope, plan)?;
    }
    Ok(ends)
}

fn stage(node: &Statement, scope: &Scope, before: Vec<String>, plan: &mut Plan) -> Result<Vec<String>, Refused> {
    let title = node.plain("name").unwrap_or("stage");
    let is_taken = plan.jobs.iter().any(|job| job.id == title);
    let id = if is_taken { format!("{title} {}", plan.jobs.len()) } else { title.to_owned() };
    if node.name != "stage" {
        let steps = vec![scope::unknown(node, plan)];
        plan.add(Job { id: id.clone(), needs: before, steps, ..Job::default() })?;
        return Ok(vec![id]);
    }
    plan.ledger.exact(node.place);
    // Jenkins gives such a stage a workspace of its own.
    node.inner("agent").into_iter().for_each(|_| plan.ledger.near(node.place, SHARED_CHECKOUT));
    told(node, &["name"], plan);
    body(node, Some(id), Scope { title: Some(title.to_owned()), ..scope.clone() }, before, plan)
}

fn post(
    node: &Statement,
    stage: Option<&str>,
    watched: &Watched,
    scope: &Scope,
    plan: &mut Plan,
) -> Result<(), Refused> {
    const OF_STAGE: &str = "It is a finally task, which waits for the whole pipeline. It goes by the outcome of its \
                            stage's tasks, and is skipped if none of them ran.";
    plan.ledger.open(node.place);
    for given in &node.block {
        let outcome = match given.name {
            "always" | "cleanup" => Outcome::Any,
            "success" => Outcome::Passed,
            "failure" | "unsuccessful" => Outcome::Failed,
            "changed" | "fixed" | "regression" | "aborted" | "unstable" | "notBuilt" => {
                plan.ledger.lost(
                    given.place,
                    Need::Condition,
                    "Tekton knows no such outcome, so these steps never run.",
                );
                continue;
            }
            _ => continue,
        };
        plan.ledger.near(
            given.place,
            if stage.is_some() { OF_STAGE } else { "It is a finally task, and those run side by side." },
        );
        let mut steps = steps::read(&given.block, &Step::default(), scope, plan);
        // A template would be a finally task of its own, which a failing step before it does not hold back.
        for step in steps.iter_mut().skip_while(|it| it.stop.is_none()).filter(|it| it.call.is_some()) {
            *step = plan.stop(
                step.place,
                &step.name,
                "In a finally task, no approved Task can wait for what was not migrated.",
            );
        }
        if !steps.is_empty() {
            let (id, after) = (format!("{} {}", stage.unwrap_or("post"), given.name), Some((watched.clone(), outcome)));
            plan.add(Job { id, after, steps, title: None, retries: 0, ..scope.clone() })?;
        }
    }
    Ok(())
}

fn agent(node: &Statement, scope: &mut Scope, plan: &mut Plan) {
    const POD: &str = "A pod takes the agent's place, with none of its installed tools.";
    match node.arguments.first().map(|it| &it.value) {
        Some(syntax::Value::Word("none")) => return plan.ledger.exact(node.place),
        Some(syntax::Value::Word("any")) => {
            scope.image = None;
            return plan.ledger.check(node.place, Need::Image, POD);
        }
        _ => plan.ledger.open(node.place),
    }
    for given in &node.block {
        match given.name {
            "label" | "node" => {
                scope.image = None;
                plan.ledger.lost(given.place, Need::Image, "Choose the nodes with the PipelineRun's podTemplate.");
            }
            "docker" => {
                let named = given.inner("image").unwrap_or(given).main("image");
                scope.image =
                    named.and_then(|it| scope::value(&it.value, &scope.variables, plan)).filter(|it| is_image(it));
                match &scope.image {
                    Some(image) if image.contains("$(") => {
                        plan.ledger.near(given.place, "Part of the image's name is a param.")
                    }
                    Some(_) => plan.ledger.exact(given.place),
                    None => {
                        scope.steps.push(plan.stop(given.place, "the image", "The draft cannot work out its image."))
                    }
                }
                for setting in &given.block {
                    match setting.name {
                        "image" => plan.ledger.follow(setting.place, given.place),
                        "reuseNode" => plan.ledger.near(setting.place, SHARED_CHECKOUT),
                        "args"
                        | "label"
                        | "alwaysPull"
                        | "registryUrl"
                        | "registryCredentialsId"
                        | "customWorkspace" => {
                            plan.ledger.lost(setting.place, Need::Other, "Set it in the pod's terms.");
                        }
                        _ => {}
                    }
                }
            }
            "dockerfile" | "kubernetes" => {
                scope.image = Some(plan.param("agent-image", None, "An image with the tools of the Jenkins agent."));
                plan.ledger.lost(
                    given.place,
                    Need::Image,
                    "Build or choose one image, and give it as the param agent-image.",
                );
            }
            _ => {}
        }
    }
}

fn options(node: &Statement, is_pipeline: bool, scope: &mut Scope, plan: &mut Plan) {
    plan.ledger.open(node.place);
    for given in &node.block {
        let (place, attempts) = (given.place, given.plain("count").and_then(|it| it.parse::<u8>().ok()));
        match (given.name, attempts) {
            ("timeout", _) if is_pipeline => plan.ledger.lost(place, Need::Control, "Only a PipelineRun can limit a whole run. Set its timeouts."),
            ("timeout", _) => {
                scope.seconds = scope::seconds(given, plan);
                scope.seconds.into_iter().for_each(|_| plan.ledger.near(place, RUN_TIMEOUT));
            }
            // Jenkins counts the first attempt.
            ("retry", Some(attempts)) => {
                scope.retries = attempts.saturating_sub(1).into();
                told(given, &["count"], plan);
                plan.ledger.near(place, "Each stage within it is retried by itself.");
            }
            ("skipDefaultCheckout", _) => plan.ledger.near(place, "The pipeline clones once if anything checks out."),
            ("disableConcurrentBuilds" | "lock" | "throttle" | "quietPeriod", _) => {
                plan.ledger.lost(place, Need::Control, "Tekton neither queues nor cancels the runs of a group.");
            }
            (name, _) if regex!("^(?:buildDiscarder|timestamps|ansiColor|disableResume|disableRestartFromStage|preserveStashes|skipStagesAfterUnstable|parallelsAlwaysFailFast|durabilityHint|checkoutToSubdirectory)$").is_match(name) => {
                plan.ledger.lost(place, Need::Other, "Tekton has no such setting.");
            }
            _ => {}
        }
    }
}

//! When a job runs: `rules`, `only` and `except`.

use std::collections::HashSet;

use forgeyard_workflows::yaml::{Entry, Node, Place};
use regex::regex;

use super::variables::{Scope, Unset};
use crate::{
    condition::Condition::{self, Is},
    expression,
    ledger::{FROM_PARAMS, Need},
    plan::{Plan, label, literal},
};

/// It bounds how deep a condition nests.
const MOST_RULES: usize = 60;
pub(super) const MANUAL: &str =
    "Tekton cannot wait for a person. It runs only if the run is started with its param set to true.";

pub(super) struct Ruled {
    pub(super) runs: Condition,
    /// Whether it is a manual job that nobody has started.
    pub(super) waits: Condition,
    /// Whether a rule makes it manual without allowing it to fail.
    pub(super) blocks: bool,
}

pub(super) fn started(job: &str, plan: &mut Plan) -> Condition {
    // Jobs whose names make the same label must not start each other.
    let at = plan.manual.iter().filter(|it| label(it) == label(job)).take_while(|it| *it != job).count();
    if !plan.manual.iter().any(|it| it == job) {
        plan.manual.push(job.to_owned());
    }
    let name = if at == 0 { format!("run-{}", label(job)) } else { format!("run-{}_{}", label(job), at + 1) };
    let param = plan.param(&name, Some("false"), &format!("\"true\" runs the manual job {job}."));
    Condition::equal(param, "true")
}

fn test(place: Place, text: &str, scope: &Scope, plan: &mut Plan) -> Condition {
    let known =
        expression::parse(text).and_then(|it| it.condition(&mut |name| scope.named(name, Unset::Param, plan), &[""]));
    let note = match known {
        Some(Is(true)) => "It always holds with the values in the file, which a run of the draft cannot change.",
        Some(Is(false)) => "It never holds with the values in the file, which a run of the draft cannot change.",
        _ => FROM_PARAMS,
    };
    known.inspect(|_| plan.ledger.near(place, note)).unwrap_or_else(|| plan.ask(place, text))
}

/// The variables that the conditions of the workflow and of the jobs name.
pub(super) fn tested(root: &Node) -> HashSet<&str> {
    let holders = root.entries().iter().map(|it| &it.value);
    let rules = holders.clone().filter_map(|it| it.get("rules")).flat_map(Node::items).filter_map(|it| it.get("if"));
    let lists = holders.flat_map(|it| [it.get("only"), it.get("except")]).filter_map(|it| it?.get("variables"));
    let texts = rules.chain(lists.flat_map(Node::items)).filter_map(Node::text);
    texts
        .flat_map(|text| regex!(r"\$\{?(\w+)").captures_iter(text))
        .filter_map(|it| Some(it.get(1)?.as_str()))
        .collect()
}

fn of_files(Entry { key, place, value }: &Entry, plan: &mut Plan) -> Condition {
    let paths: Vec<_> = value.get("paths").unwrap_or(value).items().iter().filter_map(Node::text).collect();
    plan.ask(*place, &format!("{key} {}", paths.join(", ")))
}

/// The first rule that matches decides. `job` is its name and its own `when`.
pub(super) fn read(entry: &Entry, scope: &Scope, job: Option<(&str, &str)>, plan: &mut Plan) -> Ruled {
    let (rules, mut ruled) = (entry.value.items(), Ruled { runs: Is(false), waits: Is(false), blocks: false });
    if rules.len() > MOST_RULES || rules.iter().any(|rule| rule.entries().is_empty()) {
        return Ruled { runs: plan.ask(entry.place, &format!("the rules at line {}", entry.place.line)), ..ruled };
    }
    plan.ledger.open(entry.place);
    let mut read = Vec::new();
    for rule in rules {
        let mut tests = Vec::new();
        for field @ Entry { key, place, value } in rule.entries() {
            match (&**key, value.text().unwrap_or_default()) {
                ("if", text) => tests.push(test(*place, text, scope, plan)),
                ("changes" | "exists", _) => tests.push(of_files(field, plan)),
                ("when", "never" | "on_success") => plan.ledger.exact(*place),
                ("allow_failure", "false") => plan.ledger.near(*place, "The job's own allow_failure comes first."),
                ("when", "always") if job.is_none() => plan.ledger.exact(*place),
                ("when", "always") => plan.ledger.near(*place, "It does not run after a failure."),
                ("when", "manual") => plan.ledger.check(*place, Need::Condition, MANUAL),
                ("when" | "start_in", _) => {
                    tests.push(plan.ask(*place, &format!("the job is due ({key} at line {})", place.line)))
                }
                ("allow_failure", _) => {
                    plan.ledger.lost(*place, Need::Other, "A rule cannot let a task fail. A failure fails the run.")
                }
                ("variables" | "needs" | "interruptible" | "auto_cancel", _) => {
                    plan.ledger.lost(
                        *place,
                        Need::Condition,
                        "A rule can only say whether a task runs, so this is not applied.",
                    );
                }
                _ => {}
            }
        }
        let (runs, waits) = match (rule.text_at("when").or(job.map(|it| it.1)), job) {
            (Some("never"), _) => (Is(false), Is(false)),
            (Some("manual"), Some((name, _))) => {
                ruled.blocks |= rule.text_at("allow_failure") != Some("true");
                (started(name, plan), started(name, plan).negated())
            }
            _ => (Is(true), Is(false)),
        };
        read.push((Condition::all(tests), runs, waits));
    }
    for (matches, runs, waits) in read.into_iter().rev() {
        ruled.runs = either(&matches, runs, ruled.runs);
        ruled.waits = either(&matches, waits, ruled.waits);
    }
    ruled
}

fn either(matches: &Condition, then: Condition, otherwise: Condition) -> Condition {
    let (yes, no) = (matches.clone(), matches.clone().negated());
    match then {
        Is(true) => Condition::any([yes, otherwise]),
        then => Condition::any([Condition::all([yes, then]), Condition::all([no, otherwise])]),
    }
}

/// `only` needs all of its keys to match, and `except` is met by any.
pub(super) fn listed(entry: &Entry, scope: &Scope, plan: &mut Plan) -> Condition {
    let is_short = entry.value.entries().is_empty();
    let mut parts = Vec::new();
    plan.ledger.open(entry.place);
    for field in if is_short { std::slice::from_ref(entry) } else { entry.value.entries() } {
        let texts = field.value.items().iter().map(|it| it.text().unwrap_or_default());
        parts.push(match if is_short { "refs" } else { &field.key } {
            "refs" => Condition::any(texts.map(|text| reference(field.place, text, scope, plan))),
            "variables" => Condition::any(texts.map(|text| test(field.place, text, scope, plan))),
            "changes" | "kubernetes" => of_files(field, plan),
            _ => continue,
        });
    }
    if entry.key == "only" { Condition::all(parts) } else { Condition::any(parts).negated() }
}

fn reference(place: Place, text: &str, scope: &Scope, plan: &mut Plan) -> Condition {
    let source = |name: &str| format!("$CI_PIPELINE_SOURCE == '{name}'");
    let written = match text {
        "branches" => "$CI_COMMIT_BRANCH".to_owned(),
        "tags" => "$CI_COMMIT_TAG".to_owned(),
        "merge_requests" => source("merge_request_event"),
        "external_pull_requests" => source("external_pull_request_event"),
        "pushes" => source("push"),
        "schedules" | "triggers" | "pipelines" => source(text.trim_end_matches('s')),
        "api" | "web" | "chat" | "external" => source(text),
        _ if text.starts_with('/') => format!("$CI_COMMIT_REF_NAME =~ {text}"),
        _ if text.contains(['@', '\'']) => return plan.ask(place, &format!("the ref is {text}")),
        _ => format!("$CI_COMMIT_REF_NAME == '{}'", literal(text)),
    };
    test(place, &written, scope, plan)
}

//! What `${{ }}` stands for.

use forgeyard_workflows::yaml::{Entry, Node};
use regex::regex;

use crate::{
    condition::Condition,
    expression::{self, Expression},
    ledger::Need,
    plan::{
        Outcome, Plan, RUN, SECRET, SOURCE, Step, Variables, is_secret, joined, literal, param_name, secret,
        variable_name,
    },
    script::{SH, Script, is_shell},
};

/// What is in force at a workflow, a job or a step.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) variables: Variables,
    pub(super) matrix: Vec<Variables>,
    pub(super) shell: Option<String>,
    pub(super) folder: Option<String>,
    /// For the variables of the workflow that could not be worked out.
    stops: Vec<Step>,
}

/// Its text, and after each piece but the last, an expression.
fn pieces(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let split = text.split_once("${{").and_then(|(before, after)| Some((before, after.split_once("}}")?)));
        let Some((before, (inner, after))) = split else { return Some((text, None)) };
        rest = Some(after);
        Some((before, Some(inner.trim())))
    })
}

/// The first lines of a script, for a `shell`.
pub(super) fn interpreter(shell: &str) -> Option<&'static str> {
    match shell {
        "sh" => Some(SH),
        "bash" => Some("#!/usr/bin/env bash\nset -eo pipefail\n"),
        "python" => Some("#!/usr/bin/env python3\n"),
        _ => None,
    }
}

/// The value of `github.NAME`, which is also the variable `GITHUB_NAME`.
pub(super) fn context(name: &str, plan: &mut Plan) -> String {
    match name {
        "sha" => "$(params.revision)".to_owned(),
        "workspace" => SOURCE.to_owned(),
        "run_id" => RUN.to_owned(),
        "token" => secret(SECRET, "GITHUB_TOKEN"),
        _ => plan.param(
            &format!("github-{}", name.replace('_', "-")),
            None,
            &format!("What GitHub gave as github.{name}."),
        ),
    }
}

impl Scope {
    /// Takes in `env` and `defaults`, and gives a failing step for each variable that cannot be worked out.
    pub(super) fn read(&mut self, node: &Node, plan: &mut Plan) -> Vec<Step> {
        let mut variables = self.variables.clone();
        let stops = self.define(node, &mut variables, plan);
        self.stops.extend(stops);
        self.variables = variables;
        let defaults = plan.ledger.block(node, "defaults");
        plan.ledger.block(defaults, "run").entries().iter().for_each(|entry| self.set(entry, plan));
        self.stops.clone()
    }

    /// Takes in a `shell` or a `working-directory`.
    pub(super) fn set(&mut self, Entry { key, place, value }: &Entry, plan: &mut Plan) {
        let is_kept = match (&**key, value.text()) {
            ("shell", Some(shell)) => {
                self.shell = Some(shell.to_owned());
                interpreter(shell).is_some()
            }
            ("working-directory", Some(folder)) => {
                self.folder = Some(folder.to_owned());
                self.value(folder, plan).is_some_and(|it| !is_secret(&it))
            }
            _ => return,
        };
        match () {
            () if !is_kept => plan.ledger.lost(*place, Need::Other, "It is not carried over, so its steps fail."),
            () if value.text().is_some_and(|it| it.contains("${{")) => {
                plan.ledger.near(*place, "It is worked out for each step.")
            }
            () => plan.ledger.exact(*place),
        }
    }

    pub(super) fn define(&self, node: &Node, variables: &mut Variables, plan: &mut Plan) -> Vec<Step> {
        const NOTE: &str = "The draft cannot work out its value.";
        let mut stops = Vec::from_iter(
            node.entry("env").filter(|it| it.value.text().is_some()).map(|it| plan.stop(it.place, "env", NOTE)),
        );
        for Entry { key, place, value } in plan.ledger.block(node, "env").entries() {
            match self.value(value.text().unwrap_or_default(), plan) {
                Some(value) => plan.define(variables, *place, key, value),
                None => stops.push(plan.stop(*place, &format!("the variable {key}"), NOTE)),
            }
        }
        stops
    }

    fn named(&self, name: &str, plan: &mut Plan) -> Option<String> {
        let name = name.strip_prefix("github.event.").filter(|it| it.starts_with("inputs.")).unwrap_or(name);
        Some(match name.split_once('.')? {
            ("secrets", key) => secret(SECRET, key),
            ("env", key) => self.variables.get(key)?.to_owned(),
            ("matrix", _) if self.matrix.iter().any(|it| it.get(&param_name(name)).is_some()) => {
                format!("$(params.{})", param_name(name))
            }
            // GitHub reads a key that no combination has as empty.
            ("matrix", _) if !self.matrix.is_empty() => {
                let within = format!("{}-", param_name(name));
                self.matrix.iter().flat_map(|it| &it.0).all(|it| !it.0.starts_with(&within)).then(String::new)?
            }
            ("inputs" | "vars", _) => plan.param(name, None, &format!("What GitHub gave as {name}.")),
            ("github", key) => context(key, plan),
            ("runner", "os") => "Linux".to_owned(),
            ("runner", "temp") => "/workspace".to_owned(),
            _ => return None,
        })
    }

    fn evaluated(&self, expression: &str, plan: &mut Plan) -> Option<String> {
        expression::parse(expression)?.value(&mut |name| self.named(name, plan))
    }

    /// `None` if it has an expression that the draft cannot work out.
    pub(super) fn value(&self, text: &str, plan: &mut Plan) -> Option<String> {
        let evaluated = |(text, expression): (&str, Option<&str>)| {
            [Some(literal(text)), expression.map_or(Some(String::new()), |it| self.evaluated(it, plan))]
        };
        joined(pieces(text).flat_map(evaluated))
    }

    /// Sets the step's script, in which each expression is a variable. One that cannot be stops the step.
    pub(super) fn script(&self, text: &str, step: &mut Step, plan: &mut Plan) {
        let mut script = Script::default();
        for (text, expression) in pieces(text) {
            script.push(text);
            let Some(expression) = expression else { continue };
            let is_done = match (expression.strip_prefix("env."), self.evaluated(expression, plan)) {
                (Some(name), _) if regex!(r"^\w+$").is_match(name) => script.variable(name),
                (_, Some(value)) => {
                    let name = variable_name(expression);
                    step.variables.set(&name, value);
                    script.variable(&name)
                }
                _ => {
                    script.push(&format!("${{{{ {expression} }}}}"));
                    false
                }
            };
            plan.ledger.near(step.place, "Its expressions are variables now, which the shell expands.");
            if !is_done || !is_shell(&step.shell) {
                let note = "It has an expression that the draft cannot work out, such as another step's output.";
                step.stop = plan.stop(step.place, &format!("the expression {expression}"), note).stop;
            }
        }
        step.script = script.text;
    }

    /// With the outcome of what came before that it runs after.
    pub(super) fn condition(&self, Entry { place, value, .. }: &Entry, plan: &mut Plan) -> (Condition, Outcome) {
        let written = value.text().unwrap_or_default().trim();
        let inner = written.strip_prefix("${{").and_then(|it| it.strip_suffix("}}")).unwrap_or(written).trim();
        let (mut outcome, mut parts) = (Outcome::Passed, Vec::new());
        let is = |part: &Expression, name: &str| *part == Expression::Call(name.to_owned(), Vec::new());
        let parsed = expression::parse(inner).map(Expression::conjuncts);
        for part in parsed.iter().flatten() {
            match part {
                _ if is(part, "success") => {}
                _ if is(part, "failure") => outcome = Outcome::Failed,
                _ if is(part, "always") => outcome = Outcome::Any,
                Expression::Call(not, inner) if not == "!" && inner.iter().all(|it| is(it, "cancelled")) => {
                    outcome = Outcome::Any
                }
                _ => parts.push(part.condition(&mut |name| self.named(name, plan), &["", "false"])),
            }
        }
        match parsed.and(parts.into_iter().collect::<Option<Vec<_>>>()) {
            Some(parts) => {
                plan.ledger.near(
                    *place,
                    if parts.is_empty() {
                        "Nothing runs once a run is cancelled."
                    } else {
                        "It reads params, and compares them with regard to case."
                    },
                );
                (Condition::all(parts), outcome)
            }
            None => (plan.ask(*place, inner), outcome),
        }
    }
}

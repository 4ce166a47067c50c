//! What a stage has from those around it, and what a name in a string stands for.

use regex::regex;

use super::{
    syntax::{Statement, Value},
    tokens::Piece,
};
use crate::{
    condition::Condition,
    expression,
    ledger::{FROM_PARAMS, Need},
    plan::{Job, Plan, SECRET, SOURCE, Step, Variables, is_open, joined, literal, param_name, secret},
    script::ALWAYS_SET,
};

/// The image, variables, conditions and matrix that a stage hands to those within it, as a job with no name.
/// Its steps are those that stop every job within it.
pub(super) type Scope = Job;

/// `variables` are those in force.
pub(super) fn named(code: &str, variables: &Variables, plan: &mut Plan) -> Option<String> {
    let name = code.strip_prefix("env.").or(code.strip_prefix("params.")).unwrap_or(code);
    let is_param = plan.params.iter().any(|it| it.name == name);
    Some(match name {
        _ if code.starts_with("params.") && is_param => format!("$(params.{name})"),
        _ if let Some(value) = variables.get(name) => value.to_owned(),
        "WORKSPACE" => SOURCE.to_owned(),
        "GIT_COMMIT" => "$(params.revision)".to_owned(),
        "GIT_URL" => "$(params.repo-url)".to_owned(),
        // What the file's Groovy sets is not known, and must not pass for something of Jenkins's.
        _ if plan.assigned.contains(name) || ALWAYS_SET.contains(&name) => return None,
        _ if !regex!("^[A-Z][A-Z0-9_]*$").is_match(name) => return None,
        _ if regex!("TOKEN|PASSWORD|SECRET").is_match(name) => secret(SECRET, name),
        _ => plan.param(
            &name.to_ascii_lowercase().replace('_', "-"),
            None,
            &format!("What Jenkins gave as {name}. Empty where it gave none."),
        ),
    })
}

pub(super) fn value(given: &Value, variables: &Variables, plan: &mut Plan) -> Option<String> {
    match given {
        Value::Word(word) => given.plain().map(str::to_owned).or_else(|| named(word, variables, plan)),
        Value::Quoted(pieces) => joined(pieces.iter().map(|piece| match piece {
            Piece::Text(text) => Some(literal(text)),
            Piece::Code(code) => named(code, variables, plan),
        })),
        _ => None,
    }
}

pub(super) fn environment(block: &Statement, scope: &mut Scope, plan: &mut Plan) {
    plan.ledger.open(block.place);
    for Statement { place, name, assigned, .. } in &block.block {
        let found = match assigned {
            Some(Value::Call(call)) if call.name == "credentials" => call.plain("id").map(|id| {
                plan.ledger.near(*place, "The Secret is named after the credential, whose kind the file does not say.");
                for (suffix, key) in [("USR", "username"), ("PSW", "password")] {
                    scope.variables.set(&format!("{name}_{suffix}"), secret(id, key).replace(')', "?)"));
                }
                secret(id, "value")
            }),
            Some(given) => value(given, &scope.variables, plan),
            None => continue,
        };
        match found {
            Some(found) => plan.define(&mut scope.variables, *place, name, found),
            None => scope.steps.push(plan.stop(
                *place,
                &format!("the variable {name}"),
                "The draft cannot work out its value.",
            )),
        }
    }
}

pub(super) fn parameters(block: &Statement, scope: &mut Scope, plan: &mut Plan) {
    plan.ledger.open(block.place);
    for given in &block.block {
        let Some(name) = given.plain("name").filter(|it| param_name(it) == *it) else { continue };
        let plain = |name| given.named(name).and_then(|it| it.value.plain());
        let choices = given.named("choices").map(|it| &it.value);
        let first = choices.and_then(|it| it.items().first().map_or(it, |it| &it.value).plain()?.lines().next());
        let value = match given.name {
            "password" => secret(SECRET, name),
            "string" | "text" | "booleanParam" | "choice" => {
                let unset = given.named("defaultValue").is_none().then_some(if given.name == "booleanParam" {
                    "false"
                } else {
                    ""
                });
                let description = plain("description").filter(|it| !it.is_empty()).unwrap_or("A parameter of the job.");
                plan.param(name, plain("defaultValue").or(first).or(unset), description)
            }
            _ => continue,
        };
        plan.ledger.near(
            given.place,
            if given.name == "password" { "It is read from a Secret." } else { "It is a param, which takes any text." },
        );
        told(given, &["name", "defaultValue", "description", "choices", "trim"], plan);
        scope.variables.set(name, value);
    }
}

/// For the named arguments that a statement's own finding speaks for.
pub(super) fn told(statement: &Statement, names: &[&str], plan: &mut Plan) {
    names.iter().filter_map(|name| statement.named(name)).for_each(|it| plan.ledger.fold(it.place));
}

pub(super) fn when(block: &Statement, variables: &Variables, plan: &mut Plan) -> Vec<Condition> {
    plan.ledger.open(block.place);
    let mut all = Vec::new();
    for given in &block.block {
        match given.name {
            "beforeAgent" | "beforeInput" | "beforeOptions" => plan.ledger.exact(given.place),
            "allOf" => all.push(Condition::all(when(given, variables, plan))),
            "anyOf" => all.push(Condition::any(when(given, variables, plan))),
            "not" => all.push(Condition::all(when(given, variables, plan)).negated()),
            _ => match test(given, variables, plan) {
                Some(condition) => {
                    plan.ledger.near(given.place, FROM_PARAMS);
                    all.push(condition);
                }
                None => {
                    all.push(plan.ask(given.place, given.written));
                    if !regex!("^(?:expression|branch|tag|change(?:Request|set|log)|environment|equals|triggeredBy|isRestartedRun)$").is_match(given.name) {
                        plan.ledger.unknown(given.place, Need::Condition, "No rule knows it. Each run must give the answer as a param.");
                    }
                }
            },
        }
    }
    all
}

fn test(given: &Statement, variables: &Variables, plan: &mut Plan) -> Option<Condition> {
    told(given, &["pattern", "comparator", "name", "value", "expected", "actual"], plan);
    let mut argument = |name| value(&given.named(name)?.value, variables, plan).filter(|it| is_open(it));
    match (given.name, &given.block[..]) {
        ("equals", _) => Some(Condition::equal(argument("actual")?, argument("expected")?)),
        ("environment", _) => Some(Condition::equal(
            argument("value")?,
            named(given.plain("name")?, variables, plan).filter(|it| is_open(it))?,
        )),
        ("buildingTag" | "changeRequest", _) if given.arguments.is_empty() => {
            let name = if given.name == "buildingTag" { "TAG_NAME" } else { "CHANGE_ID" };
            Some(Condition::equal(named(name, variables, plan)?, "").negated())
        }
        ("branch" | "tag", _) => {
            let name = named(if given.name == "tag" { "TAG_NAME" } else { "BRANCH_NAME" }, variables, plan)?;
            let pattern = literal(given.plain("pattern")?);
            let matches = match given.named("comparator").map_or(Some("GLOB"), |it| it.value.plain())? {
                "GLOB" => Condition::like(name.clone(), &pattern)?,
                "EQUALS" => Condition::equal(name.clone(), &pattern),
                "REGEXP" => Condition::matches(name.clone(), &format!("^({pattern})$"))?,
                _ => return None,
            };
            let is_set = (given.name == "tag").then(|| Condition::equal(name, "").negated());
            Some(Condition::all(is_set.into_iter().chain([matches])))
        }
        ("expression", [only]) => {
            plan.ledger.fold(only.place);
            let parsed = expression::parse(only.written.strip_prefix("return ").unwrap_or(only.written))?;
            parsed.condition(&mut |name| named(name, variables, plan), &["", "false"])
        }
        _ => None,
    }
}

/// The variables that `withCredentials` binds. `None` if one is of a kind that is not a variable.
pub(super) fn credentials(statement: &Statement, plan: &mut Plan) -> Option<Variables> {
    let mut bound = Variables::default();
    for item in statement.main("bindings")?.value.items() {
        let Value::Call(binding) = &item.value else { return None };
        let keys: &[_] = match binding.name {
            "string" => &[("variable", "value")],
            "usernamePassword" => &[("usernameVariable", "username"), ("passwordVariable", "password")],
            _ => return None,
        };
        for (argument, key) in keys {
            let name = binding.named(argument)?.value.plain()?;
            plan.define(&mut bound, binding.place, name, secret(binding.plain("credentialsId")?, key));
            told(binding, &["credentialsId", argument], plan);
        }
    }
    Some(bound)
}

/// Of a `timeout`.
pub(super) fn seconds(statement: &Statement, plan: &mut Plan) -> Option<u64> {
    told(statement, &["time", "unit"], plan);
    let unit = statement.named("unit").map_or(Some("MINUTES"), |it| it.value.plain())?;
    let unit = [("SECONDS", 1), ("MINUTES", 60), ("HOURS", 3600), ("DAYS", 86_400)].iter().find(|it| it.0 == unit)?.1;
    Some(u64::from(statement.plain("time")?.parse::<u32>().ok().filter(|it| *it > 0)?) * unit)
}

/// A failing step for Groovy or a plugin's step, of which the draft knows nothing.
pub(super) fn unknown(statement: &Statement, plan: &mut Plan) -> Step {
    let is_groovy = statement.name.is_empty() || statement.assigned.is_some() || statement.name.contains('.');
    let note = if is_groovy {
        "It is Groovy, which only Jenkins can run."
    } else {
        "No rule knows this step, and no approved Task replaces it."
    };
    plan.ledger.unknown(statement.place, Need::Step, note);
    let step = Step::stopped(
        statement.place,
        statement.written.lines().next().unwrap_or_default().trim_end_matches([' ', '{']),
    );
    Step { name: if is_groovy { "groovy" } else { statement.name }.to_owned(), ..step }
}

//! What a `steps` block holds.

use regex::regex;

use super::{
    scope::{self, Scope, told},
    syntax::{Statement, Value},
    tokens::Piece,
};
use crate::{
    ledger::Need,
    plan::{Plan, Step, Variables, is_secret, literal, variable_name},
    script::{self, SH, Script, word},
    templates::Input,
};

/// `around` has the folder, variables and limits of the blocks that they are in.
pub(super) fn read(block: &[Statement], around: &Step, scope: &Scope, plan: &mut Plan) -> Vec<Step> {
    block.iter().flat_map(|statement| one(statement, around, scope, plan)).collect()
}

fn one(statement: &Statement, around: &Step, scope: &Scope, plan: &mut Plan) -> Vec<Step> {
    let Statement { place, name, block, .. } = statement;
    let variables = scope.variables.with(&around.variables);
    let step = Step { place: *place, name: (*name).to_owned(), shell: SH.to_owned(), ..around.clone() };
    if statement.assigned.is_some() {
        return vec![scope::unknown(statement, plan)];
    }
    if let Some(template) =
        plan.template("step", name).filter(|_| block.is_empty() && scope.matrix.is_empty() && around.folder.is_none())
    {
        let inputs = statement.arguments.iter().map(|it| Input {
            place: it.name.map(|_| it.place),
            name: it.name.unwrap_or("args").to_owned(),
            value: scope::value(&it.value, &variables, plan),
        });
        let inputs: Vec<_> = inputs.collect();
        return vec![Step { call: plan.use_template(*place, template, &inputs).call, ..step }];
    }
    // What a wrapper holds follows its stop, so that replacing the stop loses no step.
    let held = |stop: Step, plan: &mut Plan| [stop].into_iter().chain(read(block, around, scope, plan)).collect();
    let (note, done) = match *name {
        "sh" => return vec![shell(statement, step, &variables, scope, plan)],
        "echo" | "println" | "error" => ("", said(statement, step, &variables, plan).map(|step| vec![step])),
        "checkout"
            if around.folder.is_none()
                && matches!(statement.main("scm").map(|it| &it.value), Some(Value::Word("scm"))) =>
        {
            plan.is_cloned = true;
            ("The pipeline clones once, at its start.", Some(Vec::new()))
        }
        "git" if around.folder.is_none() => {
            plan.is_cloned = true;
            told(statement, &["url", "branch", "changelog", "poll", "credentialsId"], plan);
            ("The pipeline clones once, at its start, what the params repo-url and revision name.", Some(Vec::new()))
        }
        "stash" | "unstash" => {
            told(statement, &["name", "includes", "excludes", "allowEmpty"], plan);
            ("All stages share the workspace, so the files are there already.", Some(Vec::new()))
        }
        "archiveArtifacts" if scope.matrix.is_empty() => {
            told(statement, &["artifacts", "excludes", "allowEmptyArchive", "fingerprint", "onlyIfSuccessful"], plan);
            ("The files stay in the workspace, for as long as its volume lasts.", Some(Vec::new()))
        }
        "cleanWs" | "deleteDir" if around.folder.is_none() => {
            told(statement, &["deleteDirs", "patterns", "notFailBuild", "disableDeferredWipeout"], plan);
            ("It is left out. Give each run a fresh volume.", Some(Vec::new()))
        }
        "dir" | "withEnv" | "withCredentials" | "timeout" | "script" | "ansiColor" | "timestamps" => {
            let steps = wrapped(statement, around, &variables, plan).map(|inner| read(block, &inner, scope, plan));
            let note = match *name {
                "timeout" => "The limit applies to each step within it.",
                "ansiColor" | "timestamps" => "Its steps run, with a plain log.",
                "withEnv" if steps.iter().flatten().any(|it| it.call.is_some()) => {
                    "The approved Task within it gets none of its variables."
                }
                "withCredentials" => "It is read from a Secret. Tekton does not mask it in logs.",
                "script" => "Its steps are carried over one by one, and its Groovy is not.",
                _ => "",
            };
            (note, steps)
        }
        "input" => {
            return vec![plan.stop(
                *place,
                "an approval",
                "Tekton cannot wait for a person. End the pipeline here, or add an approval task.",
            )];
        }
        "bat" | "powershell" | "pwsh" => return vec![plan.stop(*place, name, "The draft runs only Linux shells.")],
        "junit" | "archiveArtifacts" | "publishHTML" | "mail" | "emailext" | "slackSend" | "build" | "checkout"
        | "retry" | "catchError" | "deleteDir" | "cleanWs" | "git" => {
            let stop = plan.stop(*place, name, "Jenkins itself does this, and no approved Task replaces it.");
            return held(stop, plan);
        }
        _ => return held(scope::unknown(statement, plan), plan),
    };
    match done {
        Some(steps) => {
            if note.is_empty() {
                plan.ledger.exact(*place)
            } else {
                plan.ledger.near(*place, note)
            }
            steps
        }
        None => held(plan.stop(*place, name, "The draft cannot work out its arguments."), plan),
    }
}

fn wrapped(statement: &Statement, around: &Step, variables: &Variables, plan: &mut Plan) -> Option<Step> {
    let mut inner = around.clone();
    match statement.name {
        "dir" => {
            told(statement, &["path"], plan);
            let folder = scope::value(&statement.main("path")?.value, variables, plan).filter(|it| !is_secret(it))?;
            let outer =
                around.folder.as_ref().filter(|_| !folder.starts_with('/') && !folder.starts_with("$(workspaces"));
            inner.folder = Some(outer.map_or(folder.clone(), |outer| format!("{outer}/{folder}")));
        }
        "withEnv" => {
            let Value::List(items) = &statement.main("overrides")?.value else { return None };
            for item in items {
                let pair = scope::value(&item.value, variables, plan)?;
                let (name, value) = pair.split_once('=').filter(|it| !it.0.contains('+'))?;
                plan.define(&mut inner.variables, statement.place, name, value.to_owned());
            }
        }
        "withCredentials" => inner.variables = inner.variables.with(&scope::credentials(statement, plan)?),
        "timeout" => inner.seconds = Some(scope::seconds(statement, plan)?),
        _ => {}
    }
    Some(inner)
}

fn said(statement: &Statement, mut step: Step, variables: &Variables, plan: &mut Plan) -> Option<Step> {
    told(statement, &["message"], plan);
    // Jenkins would have masked a secret here, and Tekton would print it.
    let message = scope::value(&statement.main("message")?.value, variables, plan).filter(|it| !is_secret(it))?;
    let end = if statement.name == "error" { " >&2\nexit 1" } else { "" };
    step.script = format!("printf '%s\\n' {}{end}", word(&message, &mut step.variables));
    Some(step)
}

fn shell(statement: &Statement, mut step: Step, variables: &Variables, scope: &Scope, plan: &mut Plan) -> Step {
    let place = statement.place;
    let Some(Value::Quoted(pieces)) = statement.main("script").map(|it| &it.value) else {
        return plan.stop(place, "a script that Groovy computes", "Groovy computes its script.");
    };
    told(statement, &["script", "label", "encoding", "returnStatus", "returnStdout"], plan);
    step.may_fail = statement.named("returnStatus").is_some_and(|it| it.value.plain() == Some("true"));
    let plain = statement.plain("script").filter(|_| scope.matrix.is_empty() && step.folder.is_none());
    if let Some(called) = plain.and_then(|it| plan.command(place, it)) {
        return Step { call: called.call, ..step };
    }
    plan.ledger.exact(place);
    let mut script = Script::default();
    for piece in pieces {
        let code = match piece {
            Piece::Text(text) => {
                script.push(text);
                continue;
            }
            Piece::Code(code) => code,
        };
        let bare = code.strip_prefix("env.").or(code.strip_prefix("params.")).unwrap_or(code);
        let is_done = match scope::named(code, variables, plan) {
            _ if script::ALWAYS_SET.contains(&bare) => script.variable(bare),
            Some(value) if variables.get(bare) == Some(&value) && !bare.contains('-') => script.variable(bare),
            Some(value) => {
                let name = variable_name(if variables.get(bare).is_some() { code } else { bare });
                step.variables.set(&name, value);
                script.variable(&name)
            }
            None => {
                script.push(&format!("${{{code}}}"));
                false
            }
        };
        plan.ledger.near(place, "What Groovy pasted in is a variable now, which the shell expands.");
        if !is_done {
            step.stop = plan
                .stop(
                    place,
                    &format!("the Groovy value {code}"),
                    "It has a Groovy value that the draft cannot work out.",
                )
                .stop;
        }
    }
    step.script = script::dedented(&script.text);
    if let Some((first, rest)) = script.text.split_once('\n').filter(|it| it.0.starts_with("#!")) {
        (step.shell, step.script) = (literal(&format!("{first}\n")), script::dedented(rest));
        if !script::is_shell(first) && pieces.len() > 1 {
            step.stop = plan
                .stop(
                    place,
                    "Groovy values outside a shell",
                    "Groovy pastes values into a script that is not a shell's.",
                )
                .stop;
        }
    }
    for name in script::inputs(&step.script).iter().filter(|it| variables.get(it).is_none()) {
        let is_jenkins =
            regex!("^(?:(?:BUILD|JOB|GIT|CHANGE|BRANCH|TAG|JENKINS|NODE_NAME|STAGE)_|WORKSPACE$)").is_match(name);
        match step
            .variables
            .get(name)
            .is_none()
            .then(|| is_jenkins.then(|| scope::named(name, variables, plan)).flatten())
        {
            Some(Some(value)) => {
                step.variables.set(name, value);
                plan.ledger.near(place, "Jenkins's own variables come from params.");
            }
            Some(None) => plan.ledger.check(place, Need::Other, &format!("Nothing in the draft sets {name}.")),
            None => {}
        }
    }
    let label = statement.named("label").and_then(|it| it.value.plain());
    Step { name: label.map_or(script::title(&step.script), str::to_owned), ..step }
}

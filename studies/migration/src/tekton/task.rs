//! A job's steps as an embedded Task.

use std::collections::{BTreeSet, HashSet};

use regex::{Captures, regex};
use serde_json::{Value, json};

use super::SHARED;
use crate::{
    plan::{Job, SOURCE, Service, Step, Variables, label, reference, variable_name},
    script::{self, SH},
};

/// All steps of a TaskRun share /workspace, and no other TaskRun does.
const OWN_COPY: &str = "/workspace/own";

type Secrets = BTreeSet<(String, String)>;

#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    pub(super) fn unique(&mut self, wanted: &str) -> String {
        let wanted = label(wanted);
        let numbered = (2..).map(|count| format!("{wanted}-{count}"));
        [wanted.clone()].into_iter().chain(numbered).find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}

/// The params that anything in it refers to.
pub(super) fn referred(value: &Value) -> BTreeSet<String> {
    regex!(r"\$\(params\.([^)]+)\)").captures_iter(&value.to_string()).map(|it| it[1].to_owned()).collect()
}

pub(super) fn duration(seconds: u64) -> String {
    let parts = [(seconds / 3600, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')];
    let written: String = parts.iter().filter(|it| it.0 > 0).map(|(count, unit)| format!("{count}{unit}")).collect();
    if written.is_empty() { "0s".to_owned() } else { written }
}

/// The fields of a pipeline task that hold and feed its `taskSpec`.
pub(super) fn embedded(job: &Job, steps: &[Step], secrets: &mut Secrets) -> Value {
    let own =
        |name: &str, script: String| Step { name: name.to_owned(), shell: SH.to_owned(), script, ..Step::default() };
    let (mut steps, mut names) = (steps.to_vec(), Names::default());
    steps.extend(steps.is_empty().then(|| own("nothing", "echo 'This job has no steps of its own.'".to_owned())));
    let root = if job.matrix.is_empty() { SOURCE } else { OWN_COPY };
    if root == OWN_COPY {
        steps.insert(0, own("copy-source", format!("cp -a \"{SOURCE}/.\" .")));
    }
    let steps: Vec<_> = steps.into_iter().map(|step| written(step, root, &mut names, secrets)).collect();
    let mut names = Names::default();
    let sidecars: Vec<_> = job.services.iter().map(|service| sidecar(service, &mut names, secrets)).collect();
    let image = job.image.as_deref().unwrap_or("$(params.default-image)");
    let template = json!({"image": image, "workingDir": root, "env": env(&job.variables, root, secrets)});
    let body = json!([template, steps, sidecars]);
    let has_artifacts = body.to_string().contains("$(workspaces.artifacts.path)");
    let workspaces = if has_artifacts { &["source", "artifacts"][..] } else { &["source"] };
    let axes: BTreeSet<_> = job.matrix.iter().flat_map(|it| &it.0).map(|it| it.0.clone()).collect();
    let used = referred(&body);
    let passed = used.difference(&axes).map(|name| json!({"name": name, "value": format!("$(params.{name})")}));
    let bound = workspaces.iter().map(|name| json!({"name": name, "workspace": SHARED, "subPath": name}));
    json!({
        "matrix": matrix(&job.matrix, &axes),
        "params": passed.collect::<Vec<_>>(),
        "workspaces": bound.collect::<Vec<_>>(),
        "taskSpec": {
            "params": used.union(&axes).map(|name| json!({"name": name})).collect::<Vec<_>>(),
            "workspaces": workspaces.iter().map(|name| json!({"name": name})).collect::<Vec<_>>(),
            "results": null,
            "stepTemplate": template,
            "sidecars": sidecars,
            "steps": steps,
        },
    })
}

fn written(mut step: Step, root: &str, names: &mut Names, secrets: &mut Secrets) -> Value {
    let script = script::whole(&mut step);
    let folder = step.folder.as_deref().map(|folder| match folder.trim_start_matches("./") {
        whole if whole.starts_with('/') || whole.starts_with(SOURCE) => whole.replace(SOURCE, root),
        within => format!("{root}/{within}"),
    });
    json!({
        "name": names.unique(&step.name),
        "image": step.image,
        "workingDir": folder,
        "timeout": step.seconds.map(duration),
        "onError": (step.may_fail && step.stop.is_none()).then_some("continue"),
        "env": env(&step.variables, root, secrets),
        "script": script,
    })
}

fn sidecar(service: &Service, names: &mut Names, secrets: &mut Secrets) -> Value {
    let words = |all: &[String]| all.iter().map(|it| unexpanded(it)).collect::<Vec<_>>();
    json!({
        "name": names.unique(&service.name),
        "image": service.image,
        "command": words(&service.command),
        "args": words(&service.args),
        "env": env(&service.variables, SOURCE, secrets),
        "readinessProbe": service.probe.as_ref().map(|it| json!({"exec": {"command": ["sh", "-c", it]}})),
    })
}

/// Kubernetes would read `$$` as `$`, and `$(NAME)` as a variable.
fn unexpanded(value: &str) -> String {
    let mut text = String::new();
    for (at, c) in value.char_indices() {
        let rest = &value[at..];
        let is_ours = || reference().find(&rest[..rest.floor_char_boundary(16)]).is_some_and(|it| it.start() == 0);
        text.extend((rest.starts_with("$$") || rest.starts_with("$(") && !is_ours()).then_some('$'));
        text.push(c);
    }
    text
}

/// Kubernetes expands `$(NAME)` from the variables before it, which is how a secret becomes part of a value.
fn env(variables: &Variables, root: &str, secrets: &mut Secrets) -> Vec<Value> {
    let secret = regex!(r"\$\(secrets\.([^/)]+)/([^?)]+)(\??)\)");
    let mut all = Vec::new();
    for (name, value) in &variables.0 {
        let mut read = |name: &str, found: &Captures| {
            secrets.insert((found[1].to_owned(), found[2].to_owned()));
            let key = json!({"name": found[1], "key": found[2], "optional": (&found[3] == "?").then_some(true)});
            let variable = json!({"name": name, "valueFrom": {"secretKeyRef": key}});
            all.extend(Some(variable).filter(|it| !all.contains(it)));
        };
        if let Some(found) = secret.captures(value).filter(|found| found[0] == **value) {
            read(name, &found);
            continue;
        }
        let value = unexpanded(value);
        let value = secret.replace_all(&value, |found: &Captures| {
            let part = variable_name(&format!("{}_{}", &found[1], &found[2]));
            read(&part, found);
            format!("$({part})")
        });
        all.push(json!({"name": name, "value": value.replace(SOURCE, root)}));
    }
    all
}

/// As axes if the combinations are all that those give, and else one by one.
fn matrix(combinations: &[Variables], axes: &BTreeSet<String>) -> Value {
    if combinations.is_empty() {
        return Value::Null;
    }
    let row = |it: &Variables| axes.iter().map(|axis| it.get(axis).unwrap_or_default().to_owned()).collect::<Vec<_>>();
    let values = |axis: &String| {
        let mut seen = HashSet::new();
        combinations.iter().map(|it| it.get(axis).unwrap_or_default()).filter(|it| seen.insert(*it)).collect::<Vec<_>>()
    };
    let distinct = combinations.iter().map(row).collect::<HashSet<_>>().len();
    if axes.iter().map(|axis| values(axis).len()).try_fold(1, usize::checked_mul) == Some(distinct) {
        return json!({"params": axes.iter().map(|axis| json!({"name": axis, "value": values(axis)})).collect::<Vec<_>>()});
    }
    let mut names = Names::default();
    let included = combinations.iter().map(row).map(|row| {
        let params: Vec<_> = axes.iter().zip(&row).map(|(axis, value)| json!({"name": axis, "value": value})).collect();
        json!({"name": names.unique(&row.join("-")), "params": params})
    });
    json!({"include": included.collect::<Vec<_>>()})
}

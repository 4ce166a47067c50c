//! Reads a draft back and holds it to the rules of Tekton's admission webhook. It knows nothing of how it was written.

use std::collections::HashSet;

use forgeyard_advisor::study::MASKED;
use forgeyard_domain::section::migration::MAX_DRAFT_BYTES;
use regex::regex;
use serde_json::Value;

use crate::{plan::MAX_COMBINATIONS, templates::Template};

/// Each message is a whole sentence.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Invalid {
    #[error("It would be {} KiB, and the limit is {} KiB. Migrate a part at a time.", .0.div_ceil(1024), MAX_DRAFT_BYTES >> 10)]
    TooLarge(usize),
    #[error("Tekton would refuse it: {0}.")]
    Refused(String),
    #[error("A value that was masked as a secret would stand where no Secret can be read. Take it out of the file.")]
    Masked,
}

type Checked<T = ()> = Result<T, Invalid>;

fn require(holds: bool, why: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(Invalid::Refused(why())) }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn is_label(name: &str) -> bool {
    regex!("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$").is_match(name)
}

fn is_name(name: &str) -> bool {
    regex!("^[_a-zA-Z][_a-zA-Z0-9.-]*$").is_match(name)
}

fn names<'a>(
    items: impl IntoIterator<Item = &'a Value>,
    what: &str,
    is_valid: fn(&str) -> bool,
) -> Checked<HashSet<&'a str>> {
    let mut seen = HashSet::new();
    for name in items.into_iter().map(|item| text(&item["name"])) {
        require(is_valid(name), || format!("\"{name}\" is not a valid name for a {what}"))?;
        require(seen.insert(name), || format!("more than one {what} is named {name}"))?;
    }
    Ok(seen)
}

/// What follows `$(KIND.` anywhere within it.
fn references(value: &Value, kind: &str) -> Vec<String> {
    let written = value.to_string();
    let found = regex!(r"\$\((\w+)\.([^()]*)\)").captures_iter(&written);
    found.filter(|it| &it[1] == kind).map(|it| it[2].to_owned()).collect()
}

fn declared(used: impl IntoIterator<Item = impl AsRef<str>>, known: &HashSet<&str>, task: &str, what: &str) -> Checked {
    used.into_iter().try_for_each(|name| {
        require(known.contains(name.as_ref()), || {
            format!("{task} refers to the {what} {}, which does not exist", name.as_ref())
        })
    })
}

pub(crate) fn validate(draft: &str, templates: &[Template]) -> Checked {
    if draft.len() > MAX_DRAFT_BYTES {
        return Err(Invalid::TooLarge(draft.len()));
    }
    let pipeline: Value =
        serde_yaml::from_str(draft).map_err(|why| Invalid::Refused(format!("it is not YAML ({why})")))?;
    require(pipeline["apiVersion"] == "tekton.dev/v1" && pipeline["kind"] == "Pipeline", || {
        "it is not a v1 Pipeline".to_owned()
    })?;
    names([&pipeline["metadata"]], "pipeline", is_label)?;
    let spec = &pipeline["spec"];
    let (tasks, last) = (list(&spec["tasks"]), list(&spec["finally"]));
    require(!tasks.is_empty(), || "it has no tasks".to_owned())?;
    names(tasks.iter().chain(last), "task", is_label)?;
    let (params, workspaces) =
        (names(list(&spec["params"]), "param", is_name)?, names(list(&spec["workspaces"]), "workspace", is_name)?);
    for task in tasks.iter().chain(last) {
        let name = text(&task["name"]);
        let outer = ["params", "when", "matrix"].iter().flat_map(|key| references(&task[key], "params"));
        declared(outer, &params, name, "param")?;
        declared(list(&task["workspaces"]).iter().map(|it| text(&it["workspace"])), &workspaces, name, "workspace")?;
        require(references(task, "secrets").is_empty(), || format!("{name} uses a secret where only a variable can"))?;
        require(task["onError"].is_null() || task["retries"].is_null(), || {
            format!("{name} has both retries and onError")
        })?;
        for when in list(&task["when"]) {
            let is_whole = matches!(text(&when["operator"]), "in" | "notin") && !list(&when["values"]).is_empty();
            require(is_whole, || format!("{name} has an incomplete when"))?;
        }
        fed(task, templates)?;
    }
    ordered(tasks, last)?;
    if is_masked(&pipeline) { Err(Invalid::Masked) } else { Ok(()) }
}

/// Whether it is given the params and workspaces that its Task needs.
fn fed(task: &Value, templates: &[Template]) -> Checked {
    let (name, matrix, spec) = (text(&task["name"]), &task["matrix"], &task["taskSpec"]);
    let (axes, included) = (list(&matrix["params"]), list(&matrix["include"]));
    let count = axes.iter().map(|axis| list(&axis["value"]).len()).fold(1, usize::saturating_mul).max(included.len());
    require(count <= MAX_COMBINATIONS, || format!("{name} has more than {MAX_COMBINATIONS} combinations"))?;
    let first = included.first().map_or(&[][..], |it| list(&it["params"]));
    let given = names(list(&task["params"]).iter().chain(axes).chain(first), "param", is_name)?;
    let bound = names(list(&task["workspaces"]), "workspace", is_name)?;
    require(spec.is_null() != task["taskRef"].is_null(), || format!("{name} needs either a taskRef or a taskSpec"))?;
    if spec.is_null() {
        let template = templates.iter().find(|it| it.name == text(&task["taskRef"]["name"]));
        let template =
            template.ok_or_else(|| Invalid::Refused(format!("{name} refers to a Task that was not given")))?;
        declared(template.params.iter().filter(|it| it.is_required).map(|it| &it.name), &given, name, "param")?;
        return declared(&template.workspaces, &bound, name, "workspace");
    }
    let (params, workspaces) =
        (names(list(&spec["params"]), "param", is_name)?, names(list(&spec["workspaces"]), "workspace", is_name)?);
    let owner = |reference: String| reference.split('.').next().unwrap_or_default().to_owned();
    declared(list(&spec["params"]).iter().map(|it| text(&it["name"])), &given, name, "param")?;
    declared(list(&spec["workspaces"]).iter().map(|it| text(&it["name"])), &bound, name, "workspace")?;
    declared(references(spec, "params"), &params, name, "param")?;
    declared(references(spec, "workspaces").into_iter().map(owner), &workspaces, name, "workspace")?;
    declared(
        references(spec, "results").into_iter().map(owner),
        &names(list(&spec["results"]), "result", is_label)?,
        name,
        "result",
    )?;
    require(!names(list(&spec["steps"]), "step", is_label)?.is_empty(), || format!("{name} has no steps"))?;
    names(list(&spec["sidecars"]), "sidecar", is_label)?;
    let steps = list(&spec["steps"]).iter().map(|step| step.get("image").unwrap_or(&spec["stepTemplate"]["image"]));
    for image in steps.chain(list(&spec["sidecars"]).iter().map(|it| &it["image"])).map(text) {
        require(is_image(image), || format!("\"{image}\" in {name} is not an image"))?;
    }
    for container in list(&spec["steps"]).iter().chain(list(&spec["sidecars"])).chain([&spec["stepTemplate"]]) {
        names(list(&container["env"]), "variable", is_name)?;
    }
    Ok(())
}

pub(crate) fn is_image(image: &str) -> bool {
    regex!(r"^(?:[A-Za-z0-9]|\$\(params\.[\w-]+\))(?:[\w./:@-]|\$\(params\.[\w-]+\))*$").is_match(image)
        && !image.ends_with([':', '/'])
}

fn ordered(tasks: &[Value], last: &[Value]) -> Checked {
    let known: HashSet<_> = tasks.iter().map(|task| text(&task["name"])).collect();
    let mut waiting = Vec::new();
    for (task, is_last) in tasks.iter().map(|it| (it, false)).chain(last.iter().map(|it| (it, true))) {
        let name = text(&task["name"]);
        let mut before: Vec<_> = list(&task["runAfter"]).iter().map(|it| text(it).to_owned()).collect();
        require(!is_last || before.is_empty(), || format!("{name} is in finally and has runAfter"))?;
        for reference in references(&task["when"], "tasks") {
            require(is_last || !reference.ends_with("status"), || format!("{name} reads a status outside finally"))?;
            before.extend(reference.split_once('.').map(|(task, _)| task.to_owned()));
        }
        declared(&before, &known, name, "task")?;
        waiting.push((name, before));
    }
    let mut done = HashSet::new();
    while let Some(at) = waiting.iter().position(|(_, before)| before.iter().all(|it| done.contains(&**it))) {
        done.insert(waiting.remove(at).0);
    }
    waiting.first().map_or(Ok(()), |(name, _)| Err(Invalid::Refused(format!("{name} waits on a cycle of runAfter"))))
}

/// A script may keep a mask only after the lines that fail it.
fn is_masked(value: &Value) -> bool {
    match value {
        Value::String(text) => {
            text.split("echo 'Not migrated, from line ").next().is_some_and(|it| it.contains(MASKED))
        }
        Value::Array(items) => items.iter().any(is_masked),
        Value::Object(fields) => fields.values().any(is_masked),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VALID: &str = "apiVersion: tekton.dev/v1\nkind: Pipeline\nmetadata: {name: ci}\nspec:
  params: [{name: tag}]\n  workspaces: [{name: shared}]\n  tasks:
  - {name: a, taskSpec: {steps: [{name: s, image: alpine}]}}
  - name: b\n    runAfter: [a]\n    params: [{name: v, value: $(params.tag)}]\n    matrix: {params: [{name: m, value: [x]}]}
    workspaces: [{name: source, workspace: shared}]
    taskSpec: {params: [{name: v}], workspaces: [{name: source}], steps: [{name: t, image: 'go:$(params.v)'}]}
  finally: [{name: z, taskSpec: {steps: [{name: u, image: busybox, script: ok}]}}]\n";

    #[test]
    fn each_of_tektons_rules_refuses_a_draft_that_breaks_it() {
        assert_eq!(validate(VALID, &[]), Ok(()));
        let wide = format!("[{}]", "x,".repeat(257));
        for (from, to, why) in [
            ("name: b\n", "name: B_\n", "not a valid name"),
            ("name: z", "name: a", "more than one task"),
            ("{name: a,", "{name: a, runAfter: [b],", "cycle"),
            ("runAfter: [a]", "runAfter: [z]", "the task z"),
            ("{name: z,", "{name: z, runAfter: [a],", "in finally"),
            ("params.tag", "params.other", "the param other"),
            ("params.v", "params.w", "the param w"),
            ("workspace: shared", "workspace: gone", "the workspace gone"),
            (", image: alpine", "", "not an image"),
            ("[x]", &wide, "256 combinations"),
            ("name: m,", "name: v,", "more than one param"),
            ("{name: a,", "{name: a, retries: 1, onError: continue,", "retries and onError"),
            ("{name: a,", "{name: a, when: [{input: $(tasks.status), operator: in, values: [x]}],", "outside finally"),
            ("script: ok", "script: login REDACTED-token", "masked"),
        ] {
            let said = validate(&VALID.replace(from, to), &[]).unwrap_err().to_string();
            assert!(said.contains(why), "{to}: {said}");
        }
    }
}

//! Images, actions and tools whose version can change between two runs of one commit.

use std::collections::BTreeSet;

use forgeyard_advisor::study::Point;
use forgeyard_domain::text::{listed, one_line};
use forgeyard_workflows::yaml::{Node, Place};
use regex::regex;

use super::{Advice, Case, s};
use crate::definition::{Job, at, items};

pub(super) fn unpinned(case: &Case) -> Option<Advice> {
    let mut seen = BTreeSet::new();
    let found = case.pipeline.jobs.iter().flat_map(|job| [images(job), references(job), tools(job)].concat());
    let found: Vec<_> = found.filter(|(name, _)| seen.insert(name.clone())).collect();
    let names = listed(found.iter().map(|(name, _)| one_line(name, 100)), 5);
    Some(Advice::from(Point {
        kind: "UnpinnedTool",
        title: match &found[..] {
            [] => return None,
            [(name, _)] => format!("Pin {}", one_line(name, 100)),
            _ => format!("Pin {} images, actions or tools", found.len()),
        },
        finding: format!(
            "{names} follow{} whatever is newest, so the same commit can pass today and fail tomorrow.",
            s(found.len())
        ),
        next_step: "Name a version, digest or commit, and let Renovate or Dependabot raise it.".to_owned(),
        evidence: case.cite(found.iter().map(|(_, place)| *place)),
        estimate: None,
    }))
}

fn images(job: &Job) -> Vec<(String, Place)> {
    let services = job.node.get("services").into_iter().flat_map(|all| match all.entries() {
        [] => all.items().iter().collect::<Vec<_>>(),
        entries => entries.iter().map(|entry| &entry.value).collect(),
    });
    let own = ["image", "container"].into_iter().filter_map(|key| job.node.get(key));
    let all = own.chain(services).chain(job.steps.iter().filter_map(|step| step.node.get("image")));
    let image = |node: &Node| {
        let node = node.get("image").or(node.get("name")).unwrap_or(node);
        node.text().filter(|image| floats(image)).map(|image| (image.to_owned(), node.place))
    };
    all.filter_map(image).collect()
}

/// One that a variable names may well be pinned there, or be built by the pipeline itself.
fn floats(image: &str) -> bool {
    let tag = image.rsplit('/').next().and_then(|name| name.split_once(':')).map(|(_, tag)| tag);
    let is_moving =
        |tag| matches!(tag, "latest" | "stable" | "lts" | "edge" | "main" | "master" | "dind" | "alpine" | "slim");
    !image.is_empty() && !image.contains(['$', '@']) && !image.starts_with("uses:") && tag.is_none_or(is_moving)
}

fn references(job: &Job) -> Vec<(String, Place)> {
    let is_branch = |name: &str| matches!(name, "main" | "master" | "HEAD" | "develop" | "dev" | "latest" | "trunk");
    let nodes = job.steps.iter().map(|step| &step.node).chain([&job.node]);
    let actions = nodes.filter_map(|node| node.get("uses")).filter_map(|node| {
        let uses = node.text()?;
        // This action's branches are toolchains, and its master is how to name one in an input.
        let on_branch =
            uses.rsplit_once('@').is_some_and(|(action, name)| is_branch(name) && action != "dtolnay/rust-toolchain");
        (on_branch || uses.strip_prefix("docker://").is_some_and(floats)).then(|| (uses.to_owned(), node.place))
    });
    let resolved = at(&job.node, &["taskRef"]).map_or(&[][..], |it| items(it, "params")).iter().filter_map(|param| {
        match (param.text_at("name")?, param.text_at("value")?) {
            ("bundle", image) if floats(image) => Some((image.to_owned(), param.place)),
            ("revision", name) if is_branch(name) => Some((format!("the Task of {} at {name}", job.id), param.place)),
            _ => None,
        }
    });
    actions.chain(resolved).collect()
}

fn tools(job: &Job) -> Vec<(String, Place)> {
    let mut found = Vec::new();
    for step in &job.steps {
        let inputs = step.node.get("with").map_or(&[][..], Node::entries).iter();
        let latest = inputs.filter(|it| it.key.ends_with("version") && matches!(it.value.text(), Some("latest" | "*")));
        found.extend(latest.map(|it| (format!("the {} of {}", it.key, step.action()), it.place)));
        let installed = regex!(r"\b(?:go install|go run|npx|npm (?:install|i)|dlx) (?:-\S+ )*(\S+@latest)\b")
            .captures_iter(&step.run);
        found.extend(installed.map(|it| (it[1].to_owned(), step.node.place)));
    }
    found
}

//! The actions that have a counterpart. An approved template comes before any of them.

use forgeyard_domain::section::migration::Compatibility;
use forgeyard_workflows::yaml::{Entry, Node, Place};
use regex::regex;

use super::values::Scope;
use crate::{
    condition::Condition,
    ledger::{NO_CACHE, Need, SHARED_CHECKOUT},
    plan::{Job, Plan, Step, is_secret},
    script::{BASH, SH, word},
    tekton::is_image,
    templates::Input,
};

const ARTIFACTS: &str = "$(workspaces.artifacts.path)";
/// An action, its input for the version, and the image around that version.
const TOOLS: [(&str, &str, &str); 7] = [
    ("actions/setup-node", "node-version", "docker.io/library/node:"),
    ("actions/setup-python", "python-version", "docker.io/library/python:"),
    ("actions/setup-go", "go-version", "docker.io/library/golang:"),
    ("actions/setup-java", "java-version", "docker.io/library/maven:3-eclipse-temurin-"),
    ("actions/setup-dotnet", "dotnet-version", "mcr.microsoft.com/dotnet/sdk:"),
    ("ruby/setup-ruby", "ruby-version", "docker.io/library/ruby:"),
    ("oven-sh/setup-bun", "bun-version", "docker.io/oven/bun:"),
];

fn inputs(node: &Node, scope: &Scope, plan: &mut Plan) -> Vec<Input> {
    let given = plan.ledger.block(node, "with").entries().iter();
    let input = |it: &Entry| Input {
        place: Some(it.place),
        name: it.key.clone(),
        value: scope.value(it.value.text().unwrap_or_default(), plan),
    };
    given.map(input).collect()
}

/// For the keys that only feed something that was not migrated.
fn fall_with(node: &Node, plan: &mut Plan) {
    for entry in ["with", "secrets"].iter().filter_map(|key| node.entry(key)) {
        plan.ledger.mark(entry.place, Compatibility::Unsupported, None, "What it feeds was not migrated.");
    }
}

pub(super) fn reusable(
    node: &Node,
    Entry { place, value, .. }: &Entry,
    scope: &Scope,
    job: &Job,
    plan: &mut Plan,
) -> Step {
    let name = value.text().unwrap_or_default().split('@').next().unwrap_or_default();
    if let Some(template) = plan.template("action", name).filter(|_| job.matrix.is_empty()) {
        plan.is_cloned = true;
        let inputs = inputs(node, scope, plan);
        return plan.use_template(*place, template, &inputs);
    }
    fall_with(node, plan);
    plan.stop(*place, name, "It calls another workflow. Migrate that one too.")
}

/// `image` is that of the job's later steps. `None` if the action needs no step.
pub(super) fn read(
    node: &Node,
    Entry { place, value, .. }: &Entry,
    step: Step,
    scope: &Scope,
    job: &Job,
    image: &mut Option<String>,
    plan: &mut Plan,
) -> Option<Step> {
    let uses = value.text().unwrap_or_default();
    let (name, version) = uses.split_once('@').unwrap_or((uses, ""));
    let template = plan.template("action", name);
    let step =
        Step { place: *place, name: name.rsplit('/').next().unwrap_or(name).to_owned(), shell: SH.to_owned(), ..step };
    let mut action = Action { inputs: inputs(node, scope, plan), step, plan };
    if let Some(template) = template.filter(|_| job.matrix.is_empty()) {
        return Some(Step { call: action.plan.use_template(*place, template, &action.inputs).call, ..action.step });
    }
    let lowered = name.to_ascii_lowercase();
    let tool = TOOLS.iter().find(|it| it.0 == lowered).filter(|_| job.image.is_none());
    let is_done = match (&*lowered, tool) {
        ("actions/checkout", _) => action.checkout(),
        ("actions/cache" | "actions/cache/restore" | "actions/cache/save" | "swatinem/rust-cache", _) => {
            fall_with(node, action.plan);
            action.plan.ledger.lost(*place, Need::Other, NO_CACHE);
            return None;
        }
        ("actions/upload-artifact", _) => action.upload(),
        ("actions/download-artifact", _) => action.download(),
        ("dtolnay/rust-toolchain" | "actions-rs/toolchain", _) if job.image.is_none() => action.rust(version, image),
        (_, Some(tool)) if image.is_none() => action.tool(tool, job, image),
        _ => None,
    };
    let Action { mut step, plan, .. } = action;
    if is_done.is_some() {
        return Some(step).filter(|step| !step.script.is_empty());
    }
    let note = match template {
        _ if tool.is_some() => {
            "A step has one image. Build one that has this tool, in its version, and the job's others.".to_owned()
        }
        Some(template) => format!("{} would fit, but not within a matrix.", template.name),
        None => "An action cannot run in Tekton, and no approved Task replaces this one.".to_owned(),
    };
    fall_with(node, plan);
    step.stop = plan.stop(*place, name, &note).stop;
    Some(Step { script: String::new(), ..step })
}

/// Each rule gives `None` if the action cannot be carried over as it is used.
struct Action<'a, 'b> {
    inputs: Vec<Input>,
    step: Step,
    plan: &'a mut Plan<'b>,
}

impl Action<'_, '_> {
    fn has(&self, name: &str) -> bool {
        self.inputs.iter().any(|it| it.name == name)
    }

    /// `None` if it is given and cannot be worked out.
    fn take(&mut self, name: &str, default: &str) -> Option<String> {
        let Some(input) = self.inputs.iter().find(|it| it.name == name) else { return Some(default.to_owned()) };
        self.plan.ledger.near(input.place?, "It is read by what takes the action's place.");
        input.value.clone().filter(|it| !is_secret(it))
    }

    fn near(&mut self, names: &[&str], note: &str) {
        self.places(names).into_iter().for_each(|place| self.plan.ledger.near(place, note));
    }

    fn leave(&mut self, names: &[&str], note: &str) {
        self.places(names).into_iter().for_each(|place| self.plan.ledger.lost(place, Need::Other, note));
    }

    fn places(&self, names: &[&str]) -> Vec<Place> {
        self.inputs.iter().filter(|it| names.contains(&&*it.name)).filter_map(|it| it.place).collect()
    }

    fn checkout(&mut self) -> Option<()> {
        if ["repository", "path", "ref", "lfs"].iter().any(|name| self.has(name)) {
            self.plan.is_cloned |= !self.has("repository");
            return None;
        }
        self.plan.is_cloned = true;
        self.plan.has_submodules |= self.take("submodules", "false")? != "false";
        self.near(
            &["fetch-depth", "fetch-tags", "persist-credentials"],
            "The clone has all history and tags, and keeps no credentials.",
        );
        self.leave(&["token", "ssh-key"], "Give the ServiceAccount a Git credential.");
        self.plan.ledger.near(self.step.place, SHARED_CHECKOUT);
        Some(())
    }

    fn tool(&mut self, (_, input, before): &(&str, &str, &str), job: &Job, image: &mut Option<String>) -> Option<()> {
        let version = self.take(input, "").filter(|_| self.step.when == Condition::default())?;
        let version = version.trim_start_matches(['^', '~', 'v']).trim_end_matches(".x").trim_end_matches("/*");
        let named = format!("{before}{}", if version == "stable" { "latest" } else { version });
        let is_odd = |value: &str| !regex!(r"^\d+(\.\d+)*$").is_match(value);
        let mut axes =
            job.matrix.iter().flat_map(|it| &it.0).filter(|it| version.contains(&format!("$(params.{})", it.0)));
        let note = match axes.find(|it| is_odd(&it.1)) {
            Some((_, odd)) => format!("An image takes its place. The matrix's {odd} may not be one of its tags."),
            None => "An image takes its place.".to_owned(),
        };
        let (kind, file) = (input.trim_end_matches("-version"), format!("{input}-file"));
        *image = Some(match is_image(&named) && !version.is_empty() {
            true => named,
            false => {
                self.plan.param(&format!("{kind}-image"), None, &format!("An image with the right version of {kind}."))
            }
        });
        self.plan.ledger.check(self.step.place, Need::Image, &note);
        self.leave(&["cache", "cache-dependency-path"], NO_CACHE);
        self.leave(
            &[&file, "distribution", "check-latest", "architecture", "registry-url", "bundler-cache"],
            "The image decides this.",
        );
        Some(())
    }

    fn rust(&mut self, version: &str, image: &mut Option<String>) -> Option<()> {
        let toolchain =
            self.take("toolchain", version).filter(|it| image.is_none() && it != "master" && !it.contains(' '))?;
        let toolchain = word(&toolchain, &mut self.step.variables);
        let mut script = format!("rustup toolchain install {toolchain} --profile minimal");
        for (input, option) in [("components", "--component"), ("targets", "--target"), ("target", "--target")] {
            let value = self.take(input, "")?.replace(' ', "");
            script.extend((!value.is_empty()).then(|| format!(" {option} {}", word(&value, &mut self.step.variables))));
        }
        self.near(&["profile", "override", "default"], "The toolchain is minimal, and is made the default.");
        *image = Some("docker.io/library/rust:1".to_owned());
        (self.step.image, self.step.shell) = (image.clone(), BASH.to_owned());
        self.step.script = format!("{script}\nrustup default {toolchain}");
        self.plan.ledger.near(self.step.place, "rustup in Rust's image takes its place.");
        Some(())
    }

    fn upload(&mut self) -> Option<()> {
        let (name, paths) = (self.take("name", "artifact")?, self.take("path", "")?);
        // The shell's globs know neither an exclusion nor any depth.
        if paths.is_empty() || paths.contains("**") || paths.lines().any(|it| it.trim().starts_with('!')) {
            return None;
        }
        self.step.variables.set("PATHS", paths.trim());
        self.step.variables.set("TO", format!("{ARTIFACTS}/{name}"));
        self.step.script = "mkdir -p \"$TO\"\nfor path in $PATHS; do\n  \
            if [ -d \"$path\" ]; then cp -R \"$path/.\" \"$TO\"; else cp \"$path\" \"$TO\"; fi\ndone"
            .to_owned();
        self.leave(
            &["retention-days", "if-no-files-found", "compression-level", "overwrite"],
            "A plain copy has no such setting.",
        );
        self.plan
            .ledger
            .near(self.step.place, "The files are copied to the workspace, and last only as long as its volume.");
        Some(())
    }

    fn download(&mut self) -> Option<()> {
        let (name, path) = (self.take("name", "")?, self.take("path", ".")?);
        if ["run-id", "pattern", "merge-multiple"].iter().any(|name| self.has(name)) {
            return None;
        }
        self.step.variables.set("FROM", format!("{ARTIFACTS}/{name}"));
        self.step.variables.set("TO", path);
        self.step.script = "mkdir -p \"$TO\"\ncp -R \"$FROM/.\" \"$TO\"".to_owned();
        self.plan.ledger.near(self.step.place, "The files are copied from the workspace.");
        Some(())
    }
}

//! GitLab's variables: those that a file defines, those that GitLab does, and those of a project's settings.

use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
};

use forgeyard_workflows::yaml::{Entry, Node};
use regex::{Captures, regex};

use super::inherits;
use crate::{
    ledger::{Need, Spot, spot},
    plan::{Plan, RUN, SECRET, SOURCE, Variables, is_open, joined, literal, secret},
    script::ALWAYS_SET,
};

/// For one value. It ends variables that refer to each other in a circle.
const MOST_LOOKUPS: usize = 100;

#[derive(Clone, Default)]
pub(super) struct Scope {
    written: Vec<Entry>,
    positions: HashMap<String, usize>,
    /// Where those are written that a run may set.
    opened: HashSet<Spot>,
    /// They come before what is written: the job's name, and its matrix.
    pub(super) fixed: Variables,
}

/// How to read a variable that no file defines.
#[derive(Clone, Copy)]
pub(super) enum Unset {
    Secret,
    /// For where Kubernetes reads no Secret.
    Param,
}

impl Scope {
    /// With the node's own `variables`.
    pub(super) fn with(&self, node: &Node, plan: &mut Plan) -> Self {
        let mut scope = Self { opened: self.opened.clone(), ..Self::default() };
        let inherited = self.written.iter().filter(|it| inherits(node, "variables", &it.key));
        for entry in inherited.chain(plan.ledger.block(node, "variables").entries()) {
            plan.ledger.exact(entry.place);
            for field in entry.value.entries() {
                match &*field.key {
                    "value" | "description" | "expand" => plan.ledger.exact(field.place),
                    "options" => plan.ledger.near(field.place, "It is a param, which takes any text."),
                    _ => {}
                }
            }
            let at = *scope.positions.entry(entry.key.clone()).or_insert(scope.written.len());
            match scope.written.get_mut(at) {
                Some(known) => *known = entry.clone(),
                None => scope.written.push(entry.clone()),
            }
        }
        scope
    }

    /// Makes params of those of these names. A rule tests a pipeline's variable because a run may give it another value.
    pub(super) fn open(&mut self, names: &HashSet<&str>) {
        self.opened.extend(self.written.iter().filter(|it| names.contains(&*it.key)).map(|it| spot(it.place)));
    }

    pub(super) fn variables(&self, plan: &mut Plan) -> Variables {
        let mut all = Variables::default();
        for Entry { key, place, value } in &self.written {
            match self.named(key, Unset::Secret, plan) {
                Some(value) => plan.define(&mut all, *place, key, value),
                None => plan.ledger.lost(
                    *place,
                    Need::Other,
                    "The draft cannot work out its value. Export it in the script.",
                ),
            }
            plan.has_submodules |= key == "GIT_SUBMODULE_STRATEGY" && value.text() != Some("none");
            if regex!("^(?:GIT_(?:STRATEGY|DEPTH|CHECKOUT|CLONE_PATH|SUBMODULE_|CLEAN_|FETCH_)|FF_|KUBERNETES_(?:CPU|MEM|SERVICE_ACC))").is_match(key) {
                plan.ledger.near(*place, "It is set, but it was meant for GitLab's runner, which is not there to obey it.");
            }
        }
        all.with(&self.fixed)
    }

    pub(super) fn named(&self, name: &str, unset: Unset, plan: &mut Plan) -> Option<String> {
        self.lookup(name, unset, &Cell::new(MOST_LOOKUPS), plan)
    }

    pub(super) fn value(&self, text: &str, unset: Unset, plan: &mut Plan) -> Option<String> {
        self.expand(text, unset, &Cell::new(MOST_LOOKUPS), plan)
    }

    fn expand(&self, text: &str, unset: Unset, left: &Cell<usize>, plan: &mut Plan) -> Option<String> {
        let piece = |found: Captures| match found.get(1).or(found.get(2)) {
            Some(name) => self.lookup(name.as_str(), unset, left, plan),
            None if &found[0] == "$$" => Some("$".to_owned()),
            None => Some(literal(&found[0])),
        };
        let pieces = regex!(r"\$\$|\$\{(\w+)\}|\$(\w+)|\$[^$]*|[^$]+").captures_iter(text);
        joined(pieces.map(piece)).filter(|_| !text.contains("$[["))
    }

    fn lookup(&self, name: &str, unset: Unset, left: &Cell<usize>, plan: &mut Plan) -> Option<String> {
        left.set(left.get().checked_sub(1)?);
        if let Some(value) = self.fixed.get(name) {
            return Some(value.to_owned());
        }
        let Some(Entry { place, value, .. }) = self.positions.get(name).and_then(|at| self.written.get(*at)) else {
            return outside(name, unset, plan);
        };
        let text = value.text().or(value.text_at("value")).unwrap_or_default();
        let is_opened = self.opened.contains(&spot(*place)) && is_open(text);
        match value.text_at("description").or(is_opened.then_some("A variable that a rule tests.")) {
            _ if value.tag.is_some() => None,
            Some(description) if !text.contains('$') => Some(plan.param(name, Some(text), description)),
            _ if value.text_at("expand") == Some("false") => Some(literal(text)),
            _ => self.expand(text, unset, left, plan),
        }
    }
}

fn outside(name: &str, unset: Unset, plan: &mut Plan) -> Option<String> {
    let param = name.to_ascii_lowercase().replace('_', "-");
    Some(match (name, unset) {
        _ if ALWAYS_SET.contains(&name) => return None,
        ("CI", _) => "true".to_owned(),
        ("CI_COMMIT_SHA", _) => "$(params.revision)".to_owned(),
        ("CI_REPOSITORY_URL", _) => "$(params.repo-url)".to_owned(),
        ("CI_PROJECT_DIR", _) => SOURCE.to_owned(),
        ("CI_PIPELINE_ID", _) => RUN.to_owned(),
        _ if regex!("^CI_.*(?:TOKEN|PASSWORD|JWT(?:_V2)?)$").is_match(name) => secret(SECRET, name),
        _ if name.starts_with("CI_") || name.starts_with("GITLAB_USER_") => {
            plan.param(&param, None, &format!("What GitLab gave as {name}. Empty where it gave none."))
        }
        // The image may be what sets it, so a missing key must not stop the pod.
        (_, Unset::Secret) => secret(SECRET, name).replace(')', "?)"),
        (_, Unset::Param) => {
            plan.param(&param, None, &format!("{name} of the project's settings. Empty if it has none."))
        }
    })
}

//! A pipeline between its reader and Tekton.

mod value;

use std::collections::{HashMap, HashSet};

use forgeyard_advisor::study::MASKED;
use forgeyard_domain::{section::migration::MAX_DRAFT_BYTES, text::one_line};
use forgeyard_workflows::yaml::Place;
use regex::regex;

pub(crate) use self::value::*;
use crate::{
    condition::Condition,
    ledger::{Ledger, Need, SPACED},
    script,
    templates::{Call, Template},
};

pub(crate) const MAX_JOBS: usize = 300;
/// More than there may be findings, since one of those can speak for many keys.
pub(crate) const MAX_CONSTRUCTS: usize = 4000;
/// Tekton's default limit.
pub(crate) const MAX_COMBINATIONS: usize = 256;
pub(crate) const SECRET: &str = "ci-secrets";
pub(crate) const SOURCE: &str = "$(workspaces.source.path)";
pub(crate) const RUN: &str = "$(context.pipelineRun.name)";

/// The message follows the file's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refused {
    #[error("has more than {MAX_JOBS} jobs, or its jobs expand too far. Migrate a part at a time")]
    TooLarge,
    #[error("has more than {MAX_CONSTRUCTS} keys, list items, statements or uses of $. Migrate a part at a time")]
    TooLong,
    #[error("has no job that runs")]
    NoJobs,
    #[error("is not valid Groovy at line {0}: {1}")]
    Groovy(usize, &'static str),
    #[error("has no pipeline block. A scripted pipeline is a Groovy program, and only a declarative one can be read")]
    Scripted,
}

#[derive(Clone, Default)]
pub(crate) struct Step {
    pub(crate) place: Place,
    pub(crate) name: String,
    /// If not the job's.
    pub(crate) image: Option<String>,
    /// The lines that choose the interpreter and its options.
    pub(crate) shell: String,
    pub(crate) script: String,
    pub(crate) variables: Variables,
    pub(crate) folder: Option<String>,
    pub(crate) seconds: Option<u64>,
    pub(crate) may_fail: bool,
    pub(crate) when: Condition,
    /// What was not migrated. The step says so and fails.
    pub(crate) stop: Option<String>,
    /// The template that runs in its place.
    pub(crate) call: Option<Call>,
}

#[derive(Clone, Default)]
pub(crate) struct Service {
    pub(crate) name: String,
    pub(crate) image: String,
    pub(crate) variables: Variables,
    pub(crate) command: Vec<String>,
    pub(crate) args: Vec<String>,
    pub(crate) probe: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outcome {
    Any,
    Passed,
    Failed,
}

/// Whose outcome a `finally` task goes by.
#[derive(Clone)]
pub(crate) enum Watched {
    Pipeline,
    Jobs(Vec<String>),
    /// The jobs that it needs, and those that they need in turn.
    Ancestors,
}

#[derive(Clone, Default)]
pub(crate) struct Job {
    /// As other jobs refer to it.
    pub(crate) id: String,
    pub(crate) title: Option<String>,
    pub(crate) needs: Vec<String>,
    pub(crate) when: Vec<Condition>,
    /// Makes it a `finally` task, for that outcome.
    pub(crate) after: Option<(Watched, Outcome)>,
    pub(crate) image: Option<String>,
    pub(crate) variables: Variables,
    /// The params of each combination.
    pub(crate) matrix: Vec<Variables>,
    pub(crate) services: Vec<Service>,
    pub(crate) steps: Vec<Step>,
    pub(crate) retries: u64,
    pub(crate) seconds: Option<u64>,
    pub(crate) may_fail: bool,
}

pub(crate) struct Param {
    pub(crate) name: String,
    pub(crate) default: Option<String>,
    pub(crate) description: String,
}

#[derive(Default)]
pub(crate) struct Plan<'a> {
    pub(crate) name: Option<String>,
    pub(crate) ledger: Ledger,
    pub(crate) templates: &'a [Template],
    pub(crate) params: Vec<Param>,
    pub(crate) jobs: Vec<Job>,
    pub(crate) is_cloned: bool,
    pub(crate) has_submodules: bool,
    /// The names that a Jenkinsfile's Groovy gives a value.
    pub(crate) assigned: HashSet<String>,
    /// GitLab's jobs that a param starts.
    pub(crate) manual: Vec<String>,
    bytes: usize,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(templates: &'a [Template]) -> Self {
        let mut plan = Self { templates, ..Self::default() };
        plan.param("repo-url", None, "The repository to clone.");
        plan.param("revision", None, "The commit to build.");
        plan.param("default-image", Some("docker.io/library/buildpack-deps:noble"), "For jobs that name no image.");
        plan
    }

    /// Declares it, if it is new, and gives the reference to it. With no default, a run cannot start without it.
    pub(crate) fn param(&mut self, name: &str, default: Option<&str>, description: &str) -> String {
        let name = param_name(name);
        if self.params.iter().all(|it| it.name != name) {
            let default = default.filter(|it| !it.contains(MASKED)).map(literal);
            let description = literal(&one_line(&description.replace(MASKED, "masked-"), 200));
            self.params.push(Param { name: name.clone(), default, description });
        }
        format!("$(params.{name})")
    }

    /// For a condition that cannot be worked out here. Neither answer is safe to assume, so each run must give one.
    pub(crate) fn ask(&mut self, place: Place, written: &str) -> Condition {
        let description =
            literal(&one_line(&format!("\"true\" if this holds: {written}").replace(MASKED, "masked-"), 200));
        let known = self.params.iter().find(|it| it.description == description && !description.ends_with('…'));
        let count = self.params.iter().filter(|it| it.name.starts_with("condition-")).count();
        let name = known.map_or(format!("condition-{}", count + 1), |it| it.name.clone());
        let note = format!("The draft cannot work this out. Each run must give the answer as the param {name}.");
        self.ledger.lost(place, Need::Condition, &note);
        Condition::equal(self.param(&name, None, &description), "true")
    }

    /// A step that fails, for something that the draft cannot do.
    pub(crate) fn stop(&mut self, place: Place, what: &str, note: &str) -> Step {
        self.ledger.lost(place, Need::Step, note);
        Step::stopped(place, what)
    }

    /// Sets a variable. One whose value was masked is read from a Secret instead.
    pub(crate) fn define(&mut self, variables: &mut Variables, place: Place, name: &str, value: String) {
        if !regex!("^[A-Za-z_][A-Za-z0-9_.-]*$").is_match(name) || name.contains(MASKED) {
            return self.ledger.lost(place, Need::Other, "Kubernetes takes no variable of this name.");
        }
        if value.contains(MASKED) {
            self.ledger.near(place, "Its value was masked as a secret, so the draft reads it from a Secret.");
            return variables.set(name, secret(SECRET, name));
        }
        match () {
            () if is_secret(&value) => {
                self.ledger.near(place, "It is read from a Secret. Tekton does not mask it in logs.")
            }
            () if reference().is_match(&value) => self.ledger.near(place, "Its value comes from a param or the run."),
            () if value.contains("$( ") => self.ledger.near(place, SPACED),
            () => self.ledger.exact(place),
        }
        variables.set(name, value);
    }

    pub(crate) fn add(&mut self, mut job: Job) -> Result<(), Refused> {
        let sizes = |it: &Variables| it.0.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>();
        self.bytes += job.steps.iter().map(|it| it.script.len() + sizes(&it.variables)).sum::<usize>();
        self.bytes += sizes(&job.variables) + job.matrix.iter().map(sizes).sum::<usize>();
        if self.jobs.len() >= MAX_JOBS || self.bytes > 32 * MAX_DRAFT_BYTES {
            return Err(Refused::TooLarge);
        }
        job.test_axes_in_steps();
        script::settle(&mut job, &mut self.ledger);
        self.jobs.push(job);
        Ok(())
    }

    /// In the order of the plan.
    pub(crate) fn ancestors(&self, job: &Job) -> Vec<&Job> {
        let needs: HashMap<_, _> = self.jobs.iter().map(|job| (&job.id, &job.needs)).collect();
        let (mut open, mut seen) = (job.needs.iter().collect::<Vec<_>>(), HashSet::new());
        while let Some(id) = open.pop() {
            open.extend(needs.get(id).filter(|_| seen.insert(id)).copied().into_iter().flatten());
        }
        self.jobs.iter().filter(|job| seen.contains(&job.id)).collect()
    }

    /// Puts those conditions of each job on every job that waits for it.
    pub(crate) fn hand_down(&mut self, handed: impl Fn(&Job) -> Vec<Condition>) {
        let own: HashMap<_, _> =
            self.jobs.iter().map(|job| (job.id.clone(), (job.needs.clone(), handed(job)))).collect();
        for job in self.jobs.iter_mut().filter(|job| job.after.is_none()) {
            let (mut open, mut seen) = (job.needs.iter().collect::<Vec<_>>(), HashSet::new());
            while let Some(id) = open.pop() {
                let Some((needs, conditions)) = own.get(id).filter(|_| seen.insert(id)) else { continue };
                open.extend(needs);
                let new: Vec<_> = conditions.iter().filter(|it| !job.when.contains(it)).cloned().collect();
                job.when.extend(new);
            }
        }
    }
}

impl Job {
    /// A task's `when` cannot read its matrix, so each step asks instead.
    fn test_axes_in_steps(&mut self) {
        let axes: Vec<_> = self.matrix.iter().flat_map(|it| &it.0).map(|it| format!("$(params.{})", it.0)).collect();
        let reads_axis = |condition: &mut Condition| {
            let mut read = Variables::default();
            condition.as_shell(&mut read);
            read.0.iter().any(|it| axes.contains(&it.1))
        };
        let tests = Condition::all(self.when.extract_if(.., reads_axis));
        for step in self.steps.iter_mut().filter(|_| tests != Condition::default()) {
            step.when = Condition::all([tests.clone(), std::mem::take(&mut step.when)]);
        }
    }

    /// Steps that run in its image once it has ended in that way. Nothing follows a `finally` task, so they run beside one.
    pub(crate) fn followed_by(&self, name: &str, outcome: Outcome, steps: Vec<Step>) -> Self {
        let Self { id, needs, image, variables, matrix, when, after, .. } = self.clone();
        let when = if after.is_none() { Vec::new() } else { when };
        let (id, after) = (format!("{id} {name}"), after.or(Some((Watched::Jobs(vec![id]), outcome))));
        Self { id, needs, after, when, image, variables, matrix, steps, ..Self::default() }
    }
}

impl Step {
    pub(crate) fn stopped(place: Place, what: &str) -> Self {
        let name = what.split_whitespace().take(3).collect::<Vec<_>>().join(" ");
        Self { place, name, shell: script::SH.to_owned(), stop: Some(what.to_owned()), ..Self::default() }
    }
}

/// Every choice of one value on each axis. `None` past Tekton's limit.
pub(crate) fn combinations(axes: &[Vec<Variables>]) -> Option<Vec<Variables>> {
    axes.iter().try_fold(vec![Variables::default()], |all, axis| {
        (all.len() * axis.len() <= MAX_COMBINATIONS)
            .then(|| all.iter().flat_map(|known| axis.iter().map(|value| known.with(value))).collect())
    })
}

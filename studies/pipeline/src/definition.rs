//! A definition of any of the three systems as one graph of jobs.

mod github;
mod gitlab;
mod matrix;
mod role;
mod tekton;

use std::collections::{BTreeMap, BTreeSet};

use forgeyard_domain::{section::pipeline::PipelineSystem, text::listed};
use forgeyard_workflows::yaml::{Node, Place, Value, YamlError};
use regex::regex;

pub(crate) use self::{github::triggers, matrix::Matrix, role::Role};
use crate::graph::{Graph, MOST_JOBS};

/// Paths with their texts. A [`Place`] gives a position among them.
pub(crate) type Files<'a> = [(&'a str, &'a str)];

pub(crate) struct Pipeline {
    pub(crate) system: PipelineSystem,
    /// The file that it starts from, and which of that file's pipelines it is.
    pub(crate) file: usize,
    pub(crate) position: usize,
    pub(crate) name: Option<String>,
    pub(crate) root: Node,
    pub(crate) jobs: Vec<Job>,
    pub(crate) graph: Graph,
    /// Includes and templates that were not given. They may hold anything.
    pub(crate) unread: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Job {
    pub(crate) id: String,
    pub(crate) place: Place,
    /// With what it inherits.
    pub(crate) node: Node,
    /// Every key and value in it, one a line.
    pub(crate) text: String,
    /// What the CI system calls it and its copies. An expression stands for any text.
    pub(crate) names: Vec<String>,
    pub(crate) steps: Vec<Step>,
    pub(crate) matrix: Option<Matrix>,
    pub(crate) role: Role,
    /// The ids of those that it waits for, by name, stage or result.
    pub(crate) needs: Vec<String>,
    /// Whatever can pass between jobs, such as `job:build`, `files` or `cache:KEY`.
    pub(crate) gives: BTreeSet<String>,
    pub(crate) takes: BTreeSet<String>,
    /// The jobs that read, by its name, whether it passed.
    pub(crate) judges: BTreeSet<usize>,
    /// On GitHub, the jobs after one that is skipped are skipped too.
    pub(crate) condition: Option<String>,
    /// On GitLab, some pipelines do not have it.
    pub(crate) is_optional: bool,
    /// Its runner keeps its disk between jobs, or may.
    pub(crate) keeps_disk: bool,
}

#[derive(Default)]
pub(crate) struct Step {
    pub(crate) node: Node,
    /// As timings call it.
    pub(crate) name: String,
    /// In lower case, with its version.
    pub(crate) uses: String,
    /// Without comments, and without lines that only print.
    pub(crate) run: String,
}

/// The reason follows the name of the file at that position.
#[derive(Debug)]
pub(crate) struct Invalid {
    pub(crate) file: usize,
    pub(crate) why: String,
}

impl Invalid {
    fn yaml(file: usize) -> impl Fn(YamlError) -> Self {
        move |why| Self { file, why: why.to_string() }
    }
}

/// What a system's reader finds, before the graph is checked.
struct Found {
    name: Option<String>,
    root: Node,
    jobs: Vec<Job>,
    unread: Vec<String>,
}

/// A Tekton file may hold several, or only Tasks.
pub(crate) fn read(system: PipelineSystem, files: &Files, file: usize) -> Result<Vec<Pipeline>, Invalid> {
    let found = match system {
        PipelineSystem::GitHubActions => vec![github::read(files, file)?],
        PipelineSystem::GitLab => vec![gitlab::read(files, file)?],
        PipelineSystem::Tekton => tekton::read(files, file)?,
        PipelineSystem::Jenkins => {
            let why = "is a Jenkinsfile, and this task reads GitHub Actions, GitLab CI and Tekton. \
                       `forgeyard ai migrate-assist` drafts a Tekton pipeline from it";
            return Err(Invalid { file, why: why.to_owned() });
        }
    };
    let pipeline = |(position, Found { name, root, mut jobs, unread }): (usize, Found)| {
        note_judges(&mut jobs);
        let graph = link(&jobs).map_err(|why| Invalid { file, why })?;
        Ok(Pipeline { system, file, position, name, root, jobs, graph, unread })
    };
    found.into_iter().enumerate().map(pipeline).collect()
}

fn within_limit(jobs: usize, file: usize) -> Result<(), Invalid> {
    match jobs {
        0 => Err(Invalid { file, why: "has no jobs".to_owned() }),
        1..=MOST_JOBS => Ok(()),
        _ => Err(Invalid { file, why: format!("has {jobs} jobs, and the limit is {MOST_JOBS}") }),
    }
}

fn note_judges(jobs: &mut [Job]) {
    let verdict = regex!(r"\b(?:needs|tasks)(?:\.|\[')([\w-]+)(?:'\])?\.(?:result|status|reason)\b");
    let mut judges = BTreeMap::<_, BTreeSet<_>>::new();
    for (at, job) in jobs.iter().enumerate() {
        verdict.captures_iter(&job.text).for_each(|it| _ = judges.entry(it[1].to_lowercase()).or_default().insert(at));
    }
    jobs.iter_mut().for_each(|job| job.judges = judges.remove(&job.id.to_lowercase()).unwrap_or_default());
}

fn link(jobs: &[Job]) -> Result<Graph, String> {
    let mut positions = BTreeMap::new();
    if let Some((_, twice)) = jobs.iter().enumerate().find(|(at, job)| positions.insert(&*job.id, *at).is_some()) {
        return Err(format!("has two jobs called {}", twice.id));
    }
    let needs = |job: &Job| {
        let unknown = |id| format!("has {} wait for {id}, which is not one of its jobs", job.id);
        let found = job.needs.iter().map(|id| positions.get(&**id).copied().ok_or_else(|| unknown(id)));
        found.collect::<Result<BTreeSet<_>, _>>().map(Vec::from_iter)
    };
    Graph::new(jobs.iter().map(needs).collect::<Result<_, _>>()?).map_err(|stuck| {
        format!(
            "has jobs that wait in a circle, so {} can never start",
            listed(stuck.iter().map(|at| &jobs[*at].id), 4)
        )
    })
}

impl Pipeline {
    /// The key under which a job names those that it waits for.
    pub(crate) fn needs_key(&self) -> &'static str {
        if self.system == PipelineSystem::Tekton { "runAfter" } else { "needs" }
    }

    /// The job that a run's job, or a check, of this name belongs to. `None` if two fit equally well.
    pub(crate) fn job_called(&self, name: &str) -> Option<usize> {
        let fit = |job: &Job| job.names.iter().filter_map(|pattern| fit(pattern, name)).max();
        let mut fits: Vec<_> = self.jobs.iter().enumerate().filter_map(|(at, job)| Some((fit(job)?, at))).collect();
        fits.sort_unstable();
        match fits[..] {
            [.., (second, _), (best, _)] if second == best => None,
            [.., (_, at)] => Some(at),
            [] => None,
        }
    }

    /// A check may go by its job's id, or have the workflow's name before it.
    pub(crate) fn job_of_check(&self, check: &str) -> Option<usize> {
        let bare = self.name.as_ref().and_then(|name| check.strip_prefix(&format!("{name} / "))).unwrap_or(check);
        self.jobs.iter().position(|job| job.id == bare).or_else(|| self.job_called(bare))
    }
}

/// How many characters of the name the pattern spells out, if it matches.
fn fit(pattern: &str, name: &str) -> Option<usize> {
    let mut pieces = regex!(r"\$\{\{.*?\}\}").split(pattern);
    let first = pieces.next()?;
    let (mut rest, mut spelled) = (name.strip_prefix(first)?, first.len());
    let pieces: Vec<_> = pieces.collect();
    let Some((last, between)) = pieces.split_last() else { return rest.is_empty().then_some(usize::MAX) };
    for piece in between {
        rest = rest.split_once(piece)?.1;
        spelled += piece.len();
    }
    rest.ends_with(last).then_some(spelled + last.len())
}

impl Job {
    fn new(id: &str, place: Place, node: Node) -> Self {
        let gives = BTreeSet::from([format!("job:{id}")]);
        Self { id: id.to_owned(), place, text: flat(&node), node, gives, ..Self::default() }
    }

    /// For what two jobs may both change, so that their order can matter either way.
    fn shares(&mut self, what: String) {
        self.gives.insert(what.clone());
        self.takes.insert(what);
    }

    pub(crate) fn copies(&self) -> usize {
        self.matrix.as_ref().map_or(1, |matrix| matrix.copies)
    }

    pub(crate) fn uses(&self, action: &str) -> Option<usize> {
        self.steps.iter().position(|step| step.action() == action)
    }

    /// Its caches on GitLab, with their keys.
    pub(crate) fn caches(&self) -> impl Iterator<Item = (&Node, String)> {
        let caches = items(&self.node, "cache").iter().filter(|cache| !cache.entries().is_empty());
        caches.map(|cache| (cache, cache.get("key").map_or("default".to_owned(), |key| flat(key).trim().to_owned())))
    }
}

impl Step {
    fn running(node: &Node, script: &str) -> Self {
        let is_idle = |line: &&str| regex!(r"^\s*(#|echo\s[^&|;]*$)").is_match(line);
        let run = script.lines().filter(|line| !is_idle(line)).collect::<Vec<_>>().join("\n");
        Self { node: node.clone(), run, ..Self::default() }
    }

    pub(crate) fn action(&self) -> &str {
        self.uses.split('@').next().unwrap_or_default()
    }

    pub(crate) fn input(&self, name: &str) -> Option<&str> {
        self.node.get("with")?.text_at(name)
    }
}

pub(crate) fn items<'a>(node: &'a Node, key: &str) -> &'a [Node] {
    node.get(key).map_or(&[], Node::items)
}

pub(crate) fn at<'a>(node: &'a Node, path: &[&str]) -> Option<&'a Node> {
    path.iter().try_fold(node, |node, key| node.get(key))
}

fn texts(node: &Node, key: &str) -> Vec<String> {
    items(node, key).iter().filter_map(Node::text).map(str::to_owned).collect()
}

/// Every key and value, one a line.
pub(crate) fn flat(node: &Node) -> String {
    match &node.value {
        Value::Null => String::new(),
        Value::Text(text) => format!("{text}\n"),
        Value::List(items) => items.iter().map(flat).collect(),
        Value::Map(entries) => entries.iter().map(|entry| format!("{}:\n{}", entry.key, flat(&entry.value))).collect(),
    }
}

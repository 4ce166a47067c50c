//! Runs that need not have started, or need not have finished.

use forgeyard_advisor::study::Point;
use forgeyard_domain::{
    section::pipeline::PipelineSystem,
    text::{duration, listed, one_line},
};
use forgeyard_workflows::yaml::{Entry, Node, Place};
use regex::regex;

use super::{Advice, Case, grouped, s, sentences};
use crate::{
    definition::{Job, Pipeline, Role, at, flat, items, triggers},
    draft::edit,
};

/// Outside a pull request each run is its own group, so that nothing on a branch or tag is cancelled or held back.
pub(crate) const CONCURRENCY: [(&str, &str); 2] = [
    ("group", "${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}"),
    ("cancel-in-progress", "true"),
];
const HEAVY_SECONDS: i64 = 900;
const HEAVY_COPIES: usize = 20;

fn work(pipeline: &Pipeline) -> impl Iterator<Item = (usize, &Job)> + Clone {
    pipeline.jobs.iter().enumerate().filter(|(_, job)| job.role == Role::Work)
}

/// The filters of one of a workflow's events, if it has that event.
fn event<'a>(pipeline: &'a Pipeline, name: &str) -> Option<&'a [Entry]> {
    let (_, filters) = triggers(&pipeline.root).into_iter().find(|(event, _)| *event == name)?;
    Some(filters.map_or(&[], Node::entries))
}

/// The annotation by which Pipelines-as-Code starts a run for a pull request.
fn on_pull_request(pipeline: &Pipeline) -> Option<Place> {
    let annotations = at(&pipeline.root, &["metadata", "annotations"])?.entries().iter();
    let mut starts = annotations.filter(|it| it.key.starts_with("pipelinesascode.tekton.dev/on-"));
    starts.find(|it| flat(&it.value).contains("pull_request")).map(|it| it.place)
}

/// Whether a workflow's runs for a pull request are not cancelled yet, and safely could be.
pub(crate) fn may_cancel(pipeline: &Pipeline) -> bool {
    let Some(filters) = event(pipeline, "pull_request") else { return false };
    // A run for a label or a review is not a newer run of the same thing.
    let mut types = filters.iter().filter(|it| it.key == "types").flat_map(|it| it.value.items());
    let is_commit = |it: &Node| matches!(it.text(), Some("opened" | "synchronize" | "reopened" | "ready_for_review"));
    let not_for_requests =
        regex!(r"refs/(tags|heads)/|event_name\s*(==\s*'(push|release)'|!=\s*'pull_request')|ref_type");
    let is_safe = |job: &Job| {
        let stays_out =
            job.condition.as_ref().is_some_and(|it| not_for_requests.is_match(it) && !it.contains("== 'pull_request'"));
        job.node.get("concurrency").is_none()
            && !job.text.contains("cancel-workflow")
            && !job.text.contains("skip-duplicate")
            && (job.role != Role::Ships || stays_out)
    };
    let others = ["workflow_call", "pull_request_target", "pull_request_review", "pull_request_review_comment"];
    pipeline.root.get("concurrency").is_none()
        && types.all(is_commit)
        && others.iter().all(|other| event(pipeline, other).is_none())
        && pipeline.jobs.iter().all(is_safe)
}

pub(super) fn cancellation(case: &Case) -> Option<Advice> {
    let pipeline = case.pipeline;
    let (first, root) = (work(pipeline).next()?.1, &pipeline.root);
    if case.is_timed() && case.times.runner_seconds < 60 {
        return None;
    }
    let (lack, next_step, place, edits) = match pipeline.system {
        PipelineSystem::GitHubActions if may_cancel(pipeline) => (
            "The workflow has no concurrency group",
            "Add one for each pull request, with cancel-in-progress. Leave runs on branches and tags alone.",
            root.entry("on")?.place,
            Vec::from_iter(edit::concurrency(case.text(), root)),
        ),
        PipelineSystem::GitLab if pipeline.unread.is_empty() && !flat(root).contains("interruptible") => {
            let is_extended = |job: &Job| {
                pipeline.jobs.iter().flat_map(|it| items(&it.node, "extends")).any(|it| it.text() == Some(&job.id))
            };
            let own = work(pipeline).filter(|(_, job)| job.place.file == pipeline.file && !is_extended(job));
            let (marked, edits): (Vec<_>, Vec<_>) =
                own.filter_map(|(at, job)| Some((at, edit::key(case.text(), job, "interruptible: true")?))).unzip();
            // The edits would do nothing if a job that they leave out starts first in every run.
            let is_covered = |(at, job): (usize, &Job)| {
                job.is_optional
                    || job.node.text_at("when") == Some("manual")
                    || marked.iter().any(|it| *it == at || pipeline.graph.before[at].has(*it))
            };
            (
                "No job is interruptible",
                "Set interruptible: true on every job before a deploy: once one without it starts, GitLab cancels \
                 nothing. It holds on the default branch too.",
                Place { last_line: first.place.line, ..first.place },
                if pipeline.jobs.iter().enumerate().all(is_covered) { edits } else { Vec::new() },
            )
        }
        PipelineSystem::Tekton if !flat(root).contains("cancel-in-progress") => (
            "The PipelineRun does not ask to be cancelled",
            "Annotate it with pipelinesascode.tekton.dev/cancel-in-progress: \"true\", unless that is set for the cluster.",
            on_pull_request(pipeline)?,
            Vec::new(),
        ),
        _ => return None,
    };
    let point = Point {
        kind: "SupersededRuns",
        title: "Cancel runs that a newer commit replaces".to_owned(),
        finding: format!("{lack}, so a run goes on to its end after a newer commit is pushed.{}", cost(case)),
        next_step: next_step.to_owned(),
        evidence: case.cite([place]),
        estimate: None,
    };
    Some(Advice { point, edits, ..Advice::default() })
}

fn cost(case: &Case) -> String {
    match case.times.runner_seconds {
        0 => String::new(),
        seconds => format!(" A run takes {} of runner time.", duration(seconds)),
    }
}

pub(super) fn duplicate_runs(case: &Case) -> Option<Advice> {
    let pipeline = case.pipeline;
    let (push, request) = (event(pipeline, "push")?, event(pipeline, "pull_request")?);
    let takes_every_branch = match push.iter().find(|it| it.key == "branches") {
        Some(branches) => flat(&branches.value) == "**\n",
        None => push.iter().all(|it| it.key.starts_with("paths")),
    };
    let tells_apart = |job: &Job| regex!("event_name|head.repo|skip-duplicate|needs.pre").is_match(&job.text);
    let is_doubled = work(pipeline).any(|(at, job)| {
        let mut earlier = pipeline.jobs.iter().enumerate().filter(|(other, _)| pipeline.graph.before[at].has(*other));
        job.condition.is_none() && earlier.all(|(_, job)| !tells_apart(job) && job.node.get("uses").is_none())
    });
    let is_narrowed = request.iter().any(|it| it.key == "types")
        || pipeline.root.get("concurrency").is_some_and(|it| flat(it).contains("ref_name"));
    if !takes_every_branch || !is_doubled || is_narrowed {
        return None;
    }
    let point = Point {
        kind: "DuplicateRuns",
        title: "Run once for each commit of a pull request".to_owned(),
        finding:
            "The workflow starts on a push to any branch and on pull_request, so it runs twice for a pull request \
                  from this repository."
                .to_owned(),
        next_step: "Limit push to the default branch, and to tags if you build them.".to_owned(),
        evidence: case.cite([pipeline.root.entry("on")?.place]),
        estimate: None,
    };
    Some(Advice::from(point).saving("up to ", 0, case.times.runner_seconds))
}

/// It is never drafted, since only a person knows which files a job reads.
pub(super) fn path_filter(case: &Case) -> Option<Advice> {
    let (pipeline, root) = (case.pipeline, &case.pipeline.root);
    let is_filtered =
        regex!(r"(?m)^(changes|paths-ignore):$|paths-filter|changed-files|on-path-change|pathChanged|\baffected\b");
    let has_paths = triggers(root).iter().any(|(_, filters)| filters.is_some_and(|it| it.get("paths").is_some()));
    if has_paths || is_filtered.is_match(&flat(root)) || !pipeline.unread.is_empty() {
        return None;
    }
    let jobs = work(pipeline)
        .filter(|(at, job)| job.condition.is_none() && (!case.is_timed() || case.times.seconds(*at) >= 60));
    let free: Vec<_> = jobs.filter(|(at, _)| case.checks_of(*at).is_empty()).collect();
    let checks = listed(case.required.iter().filter(|check| pipeline.job_of_check(check).is_some()), 4);
    let (place, next_step) = match pipeline.system {
        PipelineSystem::GitHubActions => (
            event(pipeline, "pull_request").and(root.entry("on"))?.place,
            match checks.is_empty() {
                false => format!(
                    "Skip those jobs with an if on a job that lists the changed files. Put no paths filter on the \
                     workflow: a merge requires {checks}, which would never report."
                ),
                true => {
                    "Add paths or paths-ignore to pull_request, unless a merge requires one of its jobs: a workflow \
                         that is filtered out never reports, and blocks the merge."
                        .to_owned()
                }
            },
        ),
        PipelineSystem::GitLab => (
            free.first()?.1.place,
            "Give those jobs rules:changes, and mark them optional in any needs. Keep one job that always runs, since \
             a merge that requires a pipeline is blocked without one."
                .to_owned(),
        ),
        _ => (
            on_pull_request(pipeline).filter(|_| case.required.is_empty())?,
            "Annotate it with pipelinesascode.tekton.dev/on-path-change-ignore, unless a merge requires it.".to_owned(),
        ),
    };
    let folders = grouped(free.iter().filter_map(|(at, job)| Some((folder(pipeline, job)?, *at))));
    let runner_seconds: i64 = free.iter().filter_map(|(at, _)| Some(case.times.job(*at)?.runner_seconds)).sum();
    let copies: usize = free.iter().map(|(_, job)| job.copies()).sum();
    // If all the code is in one folder, nearly every change is too.
    let finding = if folders.len() > 1 {
        let told = folders.iter().map(|(folder, jobs)| {
            format!("{} work{} in {}.", case.named(jobs.clone()), s(jobs.len()), one_line(folder, 80))
        });
        format!("{} Yet each runs for a change to any file.", sentences(told.collect(), "folder"))
    } else if runner_seconds >= HEAVY_SECONDS || !case.is_timed() && copies >= HEAVY_COPIES {
        let size = if case.is_timed() {
            format!("{} of runner time", duration(runner_seconds))
        } else {
            format!("{copies} jobs in all")
        };
        format!("Even a change to documents alone runs {}: {size}.", case.named(free.iter().map(|(at, _)| *at)))
    } else {
        return None;
    };
    let title = "Skip jobs that a change cannot affect".to_owned();
    Some(Advice::from(Point {
        kind: "MissingPathFilter",
        title,
        finding,
        next_step,
        evidence: case.cite([place]),
        estimate: None,
    }))
}

/// The top folder that a job does all its work in.
fn folder<'a>(pipeline: &'a Pipeline, job: &'a Job) -> Option<&'a str> {
    let path = ["defaults", "run", "working-directory"];
    let stated = at(&job.node, &path).or(at(&pipeline.root, &path)).and_then(Node::text);
    let first =
        job.steps.iter().find(|step| !step.run.is_empty()).filter(|_| pipeline.system == PipelineSystem::GitLab);
    let entered = || first?.run.strip_prefix("cd ")?.split_whitespace().next();
    let top = stated.or_else(entered)?.trim_start_matches("./").split('/').next()?;
    Some(top).filter(|top| {
        regex!(r"^\w[\w.-]*$").is_match(top) && !matches!(*top, "build" | "test" | "tests" | "src" | "fuzz")
    })
}

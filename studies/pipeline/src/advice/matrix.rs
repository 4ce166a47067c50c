//! Matrices that make more copies than they need to.

use std::collections::BTreeSet;

use forgeyard_advisor::study::Point;
use forgeyard_domain::text::listed;
use regex::regex;

use super::{Advice, Case, sentences};
use crate::definition::{Job, Role, at, flat, items};

const LARGE: usize = 12;

/// Copies that do the same, since the job never reads the axis that tells them apart. Only GitHub's can be told:
/// elsewhere the values reach a script as its environment.
pub(super) fn repeats(case: &Case) -> Option<Advice> {
    let jobs = case.pipeline.jobs.iter().enumerate();
    let found: Vec<_> = jobs.filter_map(|(at, job)| Some((at, job, idle_axis(job)?))).collect();
    let told = found.iter().map(|(_, job, (axis, values))| {
        format!("No step or setting of {} reads matrix.{axis}, so its {values} values all do the same work.", job.id)
    });
    let spared = |(at, _, (_, values)): &(usize, &Job, (&str, usize))| {
        case.times.job(*at).map_or(0, |time| time.runner_seconds - time.runner_seconds / *values as i64)
    };
    let point = Point {
        kind: "RepeatedCopies",
        title: format!("Use or drop matrix.{}", found.first()?.2.0),
        finding: sentences(told.collect(), "job"),
        next_step: format!(
            "Pass it to what it was meant for, since those values are not being tested, or take it out.{}",
            kept(case, found.iter().map(|(at, ..)| *at))
        ),
        evidence: case.cite(found.iter().filter_map(|(_, job, _)| Some(job.matrix.as_ref()?.place))),
        estimate: None,
    };
    Some(Advice::from(point).saving("", 0, found.iter().map(spared).sum()))
}

fn idle_axis(job: &Job) -> Option<(&str, usize)> {
    let matrix = at(&job.node, &["strategy", "matrix"])?;
    let body = job.node.entries().iter().filter(|entry| entry.key != "name" && entry.key != "strategy");
    let body = body.map(|entry| flat(&entry.value)).collect::<String>().to_lowercase();
    if regex!(r"\bmatrix\s*(\)|\[|\}\}|\.\*)|strategy\.job-").is_match(&body) {
        return None;
    }
    let read: BTreeSet<_> = regex!(r"\bmatrix\.([\w-]+)").captures_iter(&body).map(|it| it[1].to_owned()).collect();
    // An include can hang other values on an axis, and some axes are there only to repeat a job.
    let is_idle = |axis: &str| {
        !read.contains(&axis.to_lowercase())
            && items(matrix, "include").iter().all(|extra| extra.get(axis).is_none())
            && !regex!("(?i)run|repeat|iter|attempt|try|container|shard|worker|machine|agent|instance|index")
                .is_match(axis)
    };
    let axes = job.matrix.as_ref()?.axes.iter();
    axes.map(|(axis, values)| (&**axis, *values)).find(|(axis, values)| *values > 1 && is_idle(axis))
}

/// A check on every combination of platforms and versions.
pub(super) fn product(case: &Case) -> Option<Advice> {
    let large = case.pipeline.jobs.iter().enumerate().filter_map(|(at, job)| {
        let matrix = job.matrix.as_ref().filter(|_| job.role == Role::Work && idle_axis(job).is_none())?;
        // Each copy of a build makes something of its own, and each shard or package has tests of its own.
        let is_part = regex!(
            "(?i)shard|split|chunk|part|group|index|suite|test|package|crate|module|project|service|dir|example"
        );
        let axes: Vec<_> = matrix.axes.iter().filter(|(axis, values)| *values > 1 && !is_part.is_match(axis)).collect();
        let all = axes.iter().fold(1, |all: usize, (_, values)| all.saturating_mul(*values)).min(matrix.copies);
        let enough = 1 + axes.iter().map(|(_, values)| values - 1).sum::<usize>();
        let is_build = job.gives.contains("files") && !regex!("(?i)test").is_match(&job.id);
        (all >= LARGE && 3 * enough <= 2 * all && !is_build).then_some((at, matrix, axes, all, enough))
    });
    let large: Vec<_> = large.collect();
    let told = large.iter().map(|(at, _, axes, all, enough)| {
        let axes: Vec<_> = axes.iter().map(|(axis, values)| format!("{values} {axis}")).collect();
        format!(
            "{} runs all {all} combinations of {}, and {enough} would try every value.",
            case.named([*at]),
            axes.join(" × ")
        )
    });
    let spared = large.iter().filter_map(|(at, _, _, all, enough)| {
        Some(case.times.job(*at)?.runner_seconds * (all - enough) as i64 / *all as i64)
    });
    let point = Point {
        kind: "LargeMatrix",
        title: format!("Thin the matrix of {}", case.named([large.first()?.0])),
        finding: sentences(told.collect(), "job"),
        next_step: format!(
            "For each change, vary one axis at a time from your main combination. Run them all nightly, since some \
             faults show only in one.{}",
            kept(case, large.iter().map(|(at, ..)| *at))
        ),
        evidence: case.cite(large.iter().map(|(_, matrix, ..)| matrix.place)),
        estimate: None,
    };
    Some(Advice::from(point).saving("", 0, spared.sum()))
}

fn kept(case: &Case, jobs: impl Iterator<Item = usize>) -> String {
    match listed(jobs.flat_map(|job| case.checks_of(job)), 4) {
        checks if checks.is_empty() => checks,
        checks => format!(" Keep {checks}, which a merge requires."),
    }
}

//! What only timings can show: waits for a runner, and jobs that are too long or too short.

use std::collections::BTreeSet;

use forgeyard_advisor::study::Point;
use forgeyard_domain::{
    section::pipeline::PipelineSystem,
    text::{duration, listed, one_line},
};
use regex::regex;

use super::{Advice, Case, grouped};
use crate::{
    definition::{Role, flat},
    times::median,
};

const LONG_SECONDS: i64 = 300;
const TINY_SECONDS: i64 = 30;

pub(super) fn queue(case: &Case) -> Option<Advice> {
    let Case { pipeline, times, .. } = case;
    let (chain, whole) = pipeline.graph.longest(|job| times.seconds(job) + times.queue_seconds(job));
    let added = whole - pipeline.graph.longest(|job| times.seconds(job)).1;
    if added < 60 || added * 100 < whole * 15 {
        return None;
    }
    let worst = chain.into_iter().max_by_key(|job| times.queue_seconds(*job))?;
    let runner = times.job(worst)?.samples.iter().find_map(|run| run.runner.as_deref()).filter(|it| !it.is_empty());
    let next_step = match pipeline.system {
        PipelineSystem::Tekton => "See in its pod's events whether it waits for a node, a volume or an image.",
        _ => "Add runners of that kind or raise their limit on concurrent jobs, or start fewer jobs on them.",
    };
    let point = Point {
        kind: "QueueTime",
        title: "Cut the wait for runners".to_owned(),
        finding: format!(
            "Waiting for a runner adds {} to a run, which makes it {}. {} waits longest, {}{}.",
            duration(added),
            duration(whole),
            case.named([worst]),
            duration(times.queue_seconds(worst)),
            runner.map(|runner| format!(" for {}", one_line(runner, 80))).unwrap_or_default()
        ),
        next_step: next_step.to_owned(),
        evidence: case.cite([pipeline.jobs[worst].place]),
        estimate: None,
    };
    Some(Advice::from(point).saving("up to ", added, 0))
}

pub(super) fn long_job(case: &Case) -> Option<Advice> {
    let Case { pipeline, times, .. } = case;
    let path = case.critical_path();
    let whole: i64 = path.iter().map(|job| times.seconds(*job)).sum();
    let at =
        path.into_iter().filter(|job| pipeline.jobs[*job].role != Role::Ships).max_by_key(|it| times.seconds(*it))?;
    let (job, time) = (&pipeline.jobs[at], times.job(at)?);
    if time.seconds < LONG_SECONDS || 2 * time.seconds < whole {
        return None;
    }
    let mut finding = format!("{} takes {} of the {} critical path.", job.id, duration(time.seconds), duration(whole));
    let steps: BTreeSet<_> = time.samples.iter().flat_map(|run| &run.steps).map(|step| &*step.name).take(500).collect();
    let step = steps.into_iter().filter_map(|name| Some((times.step_seconds(at, name)?, name))).max();
    let typical = median(time.samples.iter().map(|run| run.seconds))?;
    let is_tests = |name: &str| regex!("(?i)test|e2e|spec|integration").is_match(name);
    let (title, next_step, cut) = if job.copies() > 1 && 2 * time.seconds >= 3 * typical {
        let slowest = time.samples.iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds))?;
        finding += &format!(" Its slowest copy is {}, and a typical one takes {}.", slowest.job, duration(typical));
        let next_step = "If the copies are shards, divide the tests by their times. If not, see what slows that one.";
        (format!("Even out the copies of {}", job.id), next_step, time.seconds - typical)
    } else {
        finding.extend(
            step.map(|(seconds, name)| format!(" Its step \"{}\" takes {}.", one_line(name, 80), duration(seconds))),
        );
        match is_tests(step.map_or(&job.id, |(_, name)| name)) {
            true => {
                let next_step =
                    "Divide its tests among twice as many jobs. Each repeats the setup, so runner time grows.";
                (format!("Split {}", job.id), next_step, step.map_or(time.seconds, |(seconds, _)| seconds) / 2)
            }
            false => (format!("Speed up {}", job.id), "Profile it, or try it on a runner with more cores.", 0),
        }
    };
    let (next_step, evidence) = (next_step.to_owned(), case.cite([job.place]));
    let gain = case.gain(&pipeline.graph, |job| if job == at { cut } else { 0 });
    Some(
        Advice::from(Point { kind: "LongJob", title, finding, next_step, evidence, estimate: None })
            .saving("up to ", gain, 0),
    )
}

pub(super) fn tiny_jobs(case: &Case) -> Option<Advice> {
    let Case { pipeline, times, .. } = case;
    let tiny = pipeline.jobs.iter().enumerate().filter(|(at, job)| {
        let is_tiny = (1..=TINY_SECONDS).contains(&times.seconds(*at));
        is_tiny && job.role == Role::Work && job.copies() == 1 && case.checks_of(*at).is_empty()
    });
    // Only those that run at the same point, in the same place and for the same changes can be one job.
    let setting = ["runs-on", "container", "image", "tags", "if", "rules", "only", "except", "allow_failure"];
    let groups =
        grouped(tiny.map(|(at, job)| ((&pipeline.graph.needs[at], setting.map(|it| job.node.get(it).map(flat))), at)));
    let jobs = groups.into_iter().map(|(_, jobs)| jobs).rev().max_by_key(Vec::len).filter(|jobs| jobs.len() >= 3)?;
    let overhead = |job: &usize| {
        let of_run = |run: &&forgeyard_workflows::timings::JobRun| {
            let steps =
                run.steps.iter().filter(|it| regex!("(?i)^(set ?up|post|complete job)|checkout").is_match(&it.name));
            steps.map(|step| step.seconds).sum()
        };
        median(times.job(*job)?.samples.iter().map(of_run))
    };
    let each = jobs.iter().map(|job| format!("{} ({})", pipeline.jobs[*job].id, duration(times.seconds(*job))));
    let billing = match pipeline.system {
        PipelineSystem::GitHubActions => ", and GitHub bills each as a whole minute",
        _ => "",
    };
    let point = Point {
        kind: "TinyJobs",
        title: format!("Combine {} tiny jobs", jobs.len()),
        finding: format!("{} each start a runner for very little work{billing}.", listed(each, 5)),
        next_step: "Make them steps of one job, unless a merge requires one of them by name.".to_owned(),
        evidence: case.cite(jobs.iter().take(1).map(|job| pipeline.jobs[*job].place)),
        estimate: None,
    };
    Some(Advice::from(point).saving("", 0, jobs.iter().skip(1).filter_map(overhead).sum()))
}

//! Caches that never hit, or that spare nothing when they do.

use forgeyard_advisor::study::Point;
use forgeyard_domain::text::{counted, duration, one_line};
use forgeyard_workflows::yaml::{Node, Place};
use regex::regex;

use super::{Advice, Case, grouped, sentences};
use crate::{
    definition::{Job, Pipeline, Step, flat, items},
    times::{median, step_seconds},
};

/// What is wrong with a cache, to follow its name, and what to do.
#[derive(PartialEq)]
struct Fault {
    what: String,
    fix: &'static str,
}

pub(super) fn cold_caches(case: &Case) -> Option<Advice> {
    let pipeline = case.pipeline;
    let mut found: Vec<(Fault, (usize, Place))> = Vec::new();
    for (at, job) in pipeline.jobs.iter().enumerate() {
        for (position, step) in job.steps.iter().enumerate().filter(|(_, step)| step.action().contains("cache")) {
            let fault = on_github(pipeline, at, position).or_else(|| measured(case, at, step));
            found.extend(fault.map(|fault| (fault, (at, step.node.place))));
        }
        for (cache, key) in job.caches() {
            found.extend(on_gitlab(pipeline, at, cache, &key).map(|fault| (fault, (at, cache.place))));
        }
    }
    let groups = grouped(found);
    let told = groups.iter().map(|(fault, jobs)| {
        let mut jobs: Vec<_> = jobs.iter().map(|(at, _)| *at).collect();
        jobs.dedup();
        format!("The cache of {} {}.", case.named(jobs), fault.what)
    });
    let fixes = grouped(groups.iter().take(3).map(|(fault, _)| (fault.fix, ())));
    Some(Advice::from(Point {
        kind: "ColdCache",
        title: format!("Fix the cache of {}", case.named([groups.first()?.1[0].0])),
        finding: sentences(told.collect(), "cache"),
        next_step: fixes.iter().map(|(fix, _)| *fix).collect::<Vec<_>>().join(" "),
        evidence: case.cite(groups.iter().map(|(_, jobs)| jobs[0].1)),
        estimate: None,
    }))
}

/// Whether a cache's key is new in every run, and is not there to hand files to a later job of the same run.
/// `cache` is a step's inputs on GitHub.
pub(crate) fn is_cold(pipeline: &Pipeline, job: usize, cache: &Node) -> bool {
    let Some(key) = cache.text_at("key") else { return false };
    let is_unique =
        regex!(r"github\.(sha|run_id|run_number)|CI_(COMMIT_(SHORT_)?SHA|PIPELINE_I?ID|JOB_ID)").is_match(key);
    let has_fallback = cache.get("restore-keys").or(cache.get("fallback_keys")).is_some();
    is_unique && !has_fallback && (key.contains("CI_JOB_ID") || !is_handed_on(pipeline, job, key))
}

fn is_handed_on(pipeline: &Pipeline, job: usize, key: &str) -> bool {
    let before = &pipeline.graph.before;
    let has_cache = |other: &Job| {
        other.caches().any(|(_, known)| known == key)
            || other.steps.iter().any(|step| {
                step.action().contains("cache") && step.input("key").is_some_and(|it| stem(it) == stem(key))
            })
    };
    let mut jobs = pipeline.jobs.iter().enumerate();
    jobs.any(|(at, other)| (before[at].has(job) || before[job].has(at)) && has_cache(other))
}

/// A key without its expressions, which two jobs may spell differently.
fn stem(key: &str) -> std::borrow::Cow<'_, str> {
    regex!(r"\$\{\{.*?\}\}").replace_all(key, "")
}

fn unique(key: &str, fix: &'static str) -> Fault {
    Fault {
        what: format!("has the key {}, which is new for each commit or run, so it never hits", one_line(key, 80)),
        fix,
    }
}

fn on_github(pipeline: &Pipeline, at: usize, position: usize) -> Option<Fault> {
    let job = &pipeline.jobs[at];
    let step = Some(&job.steps[position]).filter(|step| step.action() == "actions/cache")?;
    let (key, paths) = (step.input("key")?, step.input("path")?);
    if is_cold(pipeline, at, step.node.get("with")?) {
        return Some(unique(key, "Key it on hashFiles of the lock file, or add restore-keys."));
    }
    if key.contains("hashFiles(") && job.uses("actions/checkout").is_some_and(|checkout| checkout > position) {
        let what = "hashes files before they are checked out, so its key never changes and it goes stale".to_owned();
        return Some(Fault { what, fix: "Move the cache step after the checkout." });
    }
    wiped(job, paths).filter(|_| !is_handed_on(pipeline, at, key))
}

fn wiped(job: &Job, paths: &str) -> Option<Fault> {
    let is_only_modules = paths.lines().all(|path| path.trim().trim_end_matches('/').ends_with("node_modules"));
    let wipes = |step: &Step| step.run.starts_with("npm ci") && step.node.get("if").is_none();
    (!paths.is_empty() && is_only_modules && job.steps.iter().any(wipes)).then(|| Fault {
        what: "restores node_modules, which npm ci then deletes".to_owned(),
        fix: "Cache npm's download folder instead.",
    })
}

fn on_gitlab(pipeline: &Pipeline, at: usize, cache: &Node, key: &str) -> Option<Fault> {
    if is_cold(pipeline, at, cache) {
        return Some(unique(key, "Key it on the lock file with cache:key:files, or add fallback_keys."));
    }
    let mut paths = items(cache, "paths").iter().filter_map(Node::text);
    if let Some(path) = paths.find(|path| regex!(r"^(~|\$\{?HOME\}?|/root|/usr|/var|/go)/").is_match(path)) {
        let what = format!("names {}, and GitLab caches nothing outside the project's folder", one_line(path, 80));
        return Some(Fault { what, fix: "Have the tool keep its files under $CI_PROJECT_DIR, and cache them there." });
    }
    let saves = |job: &Job| {
        job.caches()
            .any(|(cache, known)| cache.text_at("policy") != Some("pull") && (known == key || known.contains('$')))
    };
    let is_orphan = cache.text_at("policy") == Some("pull") && !key.contains('$') && !pipeline.jobs.iter().any(saves);
    if is_orphan && pipeline.unread.is_empty() {
        let what = format!("only pulls the key {}, which no job here pushes", one_line(key, 80));
        return Some(Fault { what, fix: "Give one job the policy pull-push." });
    }
    // A later job that does not install may live on what this one saves.
    let is_lived_on = |job: &Job| job.caches().any(|(_, known)| known == key) && !job.text.contains("npm ci");
    wiped(&pipeline.jobs[at], &flat(cache.get("paths")?)).filter(|_| !pipeline.jobs.iter().any(is_lived_on))
}

/// Timings do not say whether a cache hit. But after a hit nothing is saved, so a save that outlasts the restore is a miss.
fn measured(case: &Case, job: usize, step: &Step) -> Option<Fault> {
    let post = format!("Post {}", step.name);
    let runs = case.times.job(job)?.samples.iter().filter_map(|run| {
        let (restore, save) = (step_seconds(run, &step.name)?, step_seconds(run, &post)?);
        Some((restore, save, run))
    });
    let misses: Vec<_> = runs.clone().filter(|(restore, save, _)| *restore <= 1.0 && *save >= 3.0).collect();
    let hits: Vec<_> = runs.clone().filter(|(restore, ..)| *restore >= 3.0).collect();
    let all = runs.count();
    if case.times.runs >= 5 && all >= 5 && 5 * misses.len() >= 4 * all {
        let what =
            format!("restored nothing and was saved anew in {} of {}", misses.len(), counted(all as i64, "job run"));
        return Some(Fault {
            what,
            fix: "See whether its key changes too often, or the repository's caches are being evicted.",
        });
    }
    // Copies differ too much to be compared with each other.
    if case.pipeline.jobs[job].copies() > 1 || misses.len() < 2 || hits.len() < 2 {
        return None;
    }
    let with = median(hits.iter().map(|(.., run)| run.seconds))?;
    let without = median(misses.iter().map(|(_, save, run)| run.seconds - save))?;
    (with >= without).then(|| Fault {
        what: format!(
            "saves no time: the job takes {} after a restore, and {} without one",
            duration(with),
            duration(without)
        ),
        fix: "Cache less, such as only the downloads, or remove the cache.",
    })
}

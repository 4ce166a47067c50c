//! The guard on every draft, whoever made it.
//!
//! There are too many ways to gut a job to list them. So it lists the few entries that may change, checks each of
//! those, and requires all the rest to be the same: as a tree, which sees through aliases and templates, and as text,
//! which sees quoting, repeated keys and comments.

use std::collections::BTreeSet;

use forgeyard_domain::{section::pipeline::PipelineSystem, text::one_line};
use forgeyard_workflows::yaml::{self, Entry, Node, Place, Value};
use regex::regex;

use super::edit;
use crate::{
    advice::{CONCURRENCY, is_cold, may_cancel, setup_cache},
    definition::{Job, Pipeline, Role, flat, items},
    waits,
};

/// The entries of one version that may differ in the other.
type Free = BTreeSet<Place>;

/// Each is a definition with its text. The error follows "it".
pub(super) fn compare(old: (&Pipeline, &str), new: (&Pipeline, &str), required: &[String]) -> Result<(), String> {
    let ((old, old_text), (new, new_text)) = (old, new);
    for (at, job) in old.jobs.iter().enumerate() {
        if !new.jobs.iter().any(|it| it.id == job.id && it.names == job.names) {
            return Err(match required.iter().find(|check| old.job_of_check(check) == Some(at)) {
                Some(check) => format!("drops or renames the required check {check}"),
                None => format!("drops or renames the job {}", job.id),
            });
        }
    }
    if !old.jobs.iter().map(|job| &job.id).eq(new.jobs.iter().map(|job| &job.id)) {
        return Err("adds or moves a job".to_owned());
    }
    let mut free = [Free::new(), Free::new()];
    for at in 0..old.jobs.len() {
        order(old, new, at)?;
        settings(old, at, &new.jobs[at], &mut free)?;
    }
    if let Some(added) = new.root.entry("concurrency").filter(|_| may_cancel(old)) {
        let settings = added.value.entries().iter().map(|it| (&*it.key, it.value.text().unwrap_or_default()));
        free[1].extend(settings.eq(CONCURRENCY).then_some(added.place));
    }
    if let Some(path) = difference(&old.root, &new.root, &free) {
        let path: Vec<_> = path.iter().rev().map(|key| one_line(key, 60)).collect();
        return Err(format!("changes {}, and may change only waits, caches and cancellation", path.join(".")));
    }
    if rest(old_text, old.file, &free[0]) != rest(new_text, new.file, &free[1]) {
        return Err("rewrites lines that it has no need to".to_owned());
    }
    Ok(())
}

/// A job loses only waits that have no reason, and gains none: to wait for a job that is skipped is to be skipped.
fn order(old: &Pipeline, new: &Pipeline, at: usize) -> Result<(), String> {
    let (job, edited) = (&old.jobs[at], &new.jobs[at]);
    for (other, earlier) in old.jobs.iter().enumerate() {
        let (waited, waits) = (old.graph.before[at].has(other), new.graph.before[at].has(other));
        // Outputs and artifacts come only from a job that is named, and a job in between may be left out of a run.
        let is_unnamed =
            old.graph.needs[at].binary_search(&other).is_ok() && new.graph.needs[at].binary_search(&other).is_err();
        if (waited && !waits || is_unnamed) && !waits::is_needless(old, other, at) {
            return Err(format!("lets {} start without {}", job.id, earlier.id));
        }
        if waits && !waited {
            return Err(format!("makes {} wait for {}", job.id, earlier.id));
        }
    }
    let key = old.needs_key();
    if job.node.get(key).map(flat) == edited.node.get(key).map(flat) {
        return Ok(());
    }
    let (listed, now) = (items(&job.node, key), items(&edited.node, key));
    let has = |list: &[Node], item: &Node| list.iter().any(|it| flat(it) == flat(item));
    let is_job = |item: &Node| old.jobs.iter().any(|it| Some(&*it.id) == item.text().or(item.text_at("job")));
    let is_plain = |item: &Node| {
        let written = |job: &Job| yaml::parse(&edit::need(job), 0).is_ok_and(|it| has(&it, item));
        new.graph.needs[at].iter().any(|need| written(&old.jobs[*need]))
    };
    let is_list = |node: &Node| {
        matches!(node.value, Value::List(_)) || node.text().is_some() && old.system == PipelineSystem::GitHubActions
    };
    let is_sound = now.iter().all(|item| item.tag.is_none() && (has(listed, item) || is_plain(item)))
        && now.iter().map(flat).collect::<BTreeSet<_>>().len() == now.len()
        && listed.iter().all(|item| has(now, item) || is_job(item) && job.role == Role::Work)
        && edited.node.get(key).is_none_or(is_list)
        && (old.unread.is_empty() || job.node.get(key).is_some());
    if is_sound { Ok(()) } else { Err(format!("gives {} a {key} that it may not have", job.id)) }
}

/// Frees the entries of a job that are as a draft may make them.
fn settings(old: &Pipeline, at: usize, edited: &Job, free: &mut [Free; 2]) -> Result<(), String> {
    let job = &old.jobs[at];
    let mut allow = |nodes: [&Node; 2], key: &str| {
        free.iter_mut().zip(nodes).for_each(|(free, node)| free.extend(node.entry(key).map(|it| it.place)));
    };
    allow([&job.node, &edited.node], old.needs_key());
    if old.system == PipelineSystem::GitLab && job.node.get("interruptible").is_none() {
        match edited.node.text_at("interruptible") {
            Some("true") if job.role == Role::Work => allow([&job.node, &edited.node], "interruptible"),
            Some(_) => return Err(format!("lets {} be interrupted", job.id)),
            None => {}
        }
    }
    if let Some((step, value)) = setup_cache(old, job)
        && let Some(now) = edited.steps.get(step).filter(|step| step.input("cache") == Some(value))
        && let Some(with) = now.node.get("with")
    {
        match job.steps[step].node.get("with") {
            Some(before) => allow([before, with], "cache"),
            None if with.entries().len() == 1 => allow([&job.steps[step].node, &now.node], "with"),
            None => {}
        }
    }
    let steps = job.steps.iter().zip(&edited.steps).filter(|(step, _)| step.action() == "actions/cache");
    let steps = steps.filter_map(|(before, now)| Some([before.node.get("with")?, now.node.get("with")?]));
    for [before, now] in steps.chain(job.caches().zip(edited.caches()).map(|(before, now)| [before.0, now.0])) {
        // Once a cache hits, a step that it skips would no longer run. And a new key could be one that a release restores.
        let is_exposed = |job: &Job| job.role == Role::Ships && job.text.contains("cache");
        if is_cold(old, at, before) && !job.text.contains("cache-hit") && !old.jobs.iter().any(is_exposed) {
            let fallback = if old.system == PipelineSystem::GitLab { "fallback_keys" } else { "restore-keys" };
            let keys = ["key", fallback].into_iter().filter(|key| now.get(key).is_some_and(is_cache_key));
            keys.for_each(|key| allow([before, now], key));
        }
    }
    Ok(())
}

/// One of plain words and of values that are not secret.
fn is_cache_key(node: &Node) -> bool {
    let plain = regex!(
        r"(?x) ^( [A-Za-z0-9_./\n-] | \$CI_(COMMIT_REF_SLUG|DEFAULT_BRANCH|JOB_NAME_SLUG)\b
        | \$\{\{\ *( runner\.(os|arch) | matrix\.[\w-]+ | github\.(sha|job|ref_name|run_id)
            | hashFiles\(('[\w*./-]+',?\ *)+\) )\ *\}\} )+$"
    );
    match &node.value {
        Value::Text(text) => plain.is_match(text),
        Value::List(items) => !items.is_empty() && items.iter().all(|item| item.text().is_some() && is_cache_key(item)),
        Value::Map(entries) => {
            node.get("files").is_some_and(|files| matches!(&files.value, Value::List(files) if files.len() <= 2))
                && entries.iter().all(|it| matches!(&*it.key, "files" | "prefix") && is_cache_key(&it.value))
        }
        Value::Null => false,
    }
}

/// The keys that lead to the first difference, last first.
fn difference<'a>(old: &'a Node, new: &'a Node, free: &[Free; 2]) -> Option<Vec<&'a str>> {
    match (&old.value, &new.value) {
        _ if old.tag != new.tag => Some(Vec::new()),
        (Value::Map(before), Value::Map(now)) => {
            let fixed = |entries: &'a [Entry], free: &Free| -> std::collections::BTreeMap<_, _> {
                entries.iter().filter(|it| !free.contains(&it.place)).map(|it| (&*it.key, &it.value)).collect()
            };
            let (before, now) = (fixed(before, &free[0]), fixed(now, &free[1]));
            before.keys().chain(now.keys().filter(|key| !before.contains_key(*key))).find_map(|key| {
                let mut path = match (before.get(key), now.get(key)) {
                    (Some(before), Some(now)) => difference(before, now, free)?,
                    _ => Vec::new(),
                };
                path.push(*key);
                Some(path)
            })
        }
        (Value::List(before), Value::List(now)) if before.len() == now.len() => {
            before.iter().zip(now).find_map(|(before, now)| difference(before, now, free))
        }
        (before, now) => (before != now).then(Vec::new),
    }
}

/// The lines that are not blank, outside the entries that may change.
fn rest<'a>(text: &'a str, file: usize, free: &Free) -> Vec<&'a str> {
    let own = free.iter().filter(|place| place.file == file && edit::begins_line(text, **place));
    let skipped: BTreeSet<_> = own.flat_map(|place| place.line..=place.last_line).collect();
    let lines = text.lines().zip(1..).filter(|(line, number)| !line.trim().is_empty() && !skipped.contains(number));
    lines.map(|(line, _)| line).collect()
}

//! Edits to a definition's text, which keep its comments and indentation. Each is `None` where the layout is unusual.

use std::ops::Range;

use forgeyard_domain::section::pipeline::PipelineSystem;
use forgeyard_workflows::yaml::{Entry, Node, Place};
use regex::regex;

use crate::{
    advice::CONCURRENCY,
    definition::{Job, Pipeline},
};

/// Puts lines in the place of others, which are counted from 0.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Edit {
    old: Range<usize>,
    new: Vec<String>,
}

pub(super) fn line_end(text: &str) -> &'static str {
    if text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" }
}

/// `None` if two overlap.
pub(super) fn apply(text: &str, edits: &[Edit]) -> Option<String> {
    let (lines, end): (Vec<_>, _) = (text.split_inclusive('\n').collect(), line_end(text));
    let mut edits: Vec<_> = edits.iter().collect();
    edits.sort_by_key(|edit| (edit.old.start, edit.old.end));
    // Two jobs can share one step through an alias.
    edits.dedup();
    let (mut edited, mut done) = (String::new(), 0);
    for Edit { old, new } in edits {
        edited.extend(lines.get(done..old.start)?.iter().copied());
        if !edited.is_empty() && !edited.ends_with('\n') {
            edited += end;
        }
        edited.extend(new.iter().flat_map(|line| [line, end]));
        done = old.end;
    }
    edited.extend(lines.get(done..)?.iter().copied());
    Some(edited)
}

fn line(text: &str, number: usize) -> &str {
    number.checked_sub(1).and_then(|at| text.lines().nth(at)).unwrap_or_default()
}

/// Whether there is nothing but indentation before it.
pub(super) fn begins_line(text: &str, place: Place) -> bool {
    line(text, place.line).chars().take(place.column).all(|c| c == ' ')
}

fn after(line: usize, new: Vec<String>) -> Edit {
    Edit { old: line..line, new }
}

/// Before an entry, and before the comments that go with it.
fn before(text: &str, place: Place, new: Vec<String>) -> Edit {
    let above: Vec<_> = text.lines().take(place.line - 1).collect();
    let is_its_comment =
        |line: &&&str| line.find(|c| c != ' ') == Some(place.column) && line.trim_start().starts_with('#');
    after(above.len() - above.iter().rev().take_while(is_its_comment).count(), new)
}

fn is_within(inner: Place, outer: Place) -> bool {
    inner.file == outer.file && (outer.line..=outer.last_line).contains(&inner.line)
}

/// Adds a line to a job, after those that say what it is. On GitLab a merge key overrides whatever is above it.
pub(crate) fn key(text: &str, job: &Job, entry: &str) -> Option<Edit> {
    let own = job.node.entries().iter().filter(|it| is_within(it.place, job.place) && it.place.line > job.place.line);
    let mut own: Vec<_> = own.collect();
    own.sort_by_key(|it| it.place);
    let column = own.first().filter(|it| begins_line(text, it.place))?.place.column;
    let new = vec![format!("{:column$}{entry}", "")];
    let lines = text.lines().enumerate().take(job.place.last_line).skip(job.place.line);
    let merge = lines.filter(|(_, line)| line.trim_start().starts_with("<<")).last().map_or(0, |(at, _)| at + 1);
    let next = own.iter().find(|it| it.place.line > merge && !matches!(&*it.key, "name" | "stage" | "extends"));
    Some(match next {
        Some(next) => before(text, next.place, new),
        None => after(job.place.last_line, new),
    })
}

/// Adds one to a step's `with`.
pub(crate) fn input(text: &str, step: &Node, input: &str) -> Option<Edit> {
    let Some(with) = step.entry("with") else {
        let Place { column, last_line, .. } =
            step.entry("uses").filter(|_| !line(text, step.place.line).contains("{ "))?.place;
        return Some(after(last_line, vec![format!("{:column$}with:", ""), format!("{:column$}  {input}", "")]));
    };
    let last =
        with.value.entries().last().filter(|it| is_within(it.place, with.place) && begins_line(text, it.place))?;
    Some(after(last.place.last_line, vec![format!("{:1$}{input}", "", last.place.column)]))
}

pub(crate) fn concurrency(text: &str, root: &Node) -> Option<Edit> {
    let jobs = root.entry("jobs").filter(|it| it.place.column == 0)?;
    let column = jobs.value.entries().first().filter(|it| begins_line(text, it.place))?.place.column;
    let settings = CONCURRENCY.iter().map(|(key, value)| format!("{:column$}{key}: {value}", ""));
    let mut edit = before(text, jobs.place, ["concurrency:".to_owned()].into_iter().chain(settings).collect());
    edit.new.extend(line(text, edit.old.start).trim().is_empty().then(String::new));
    Some(edit)
}

/// How a job is named among another's needs.
pub(super) fn need(job: &Job) -> String {
    let is_plain = regex!(r"^[A-Za-z_][\w-]*$").is_match(&job.id)
        && !regex!("^(?i:true|false|null|yes|no|on|off)$").is_match(&job.id);
    let id = if is_plain { job.id.clone() } else { serde_json::Value::from(&*job.id).to_string() };
    if job.is_optional { format!("{{job: {id}, optional: true}}") } else { id }
}

/// Makes a job wait for just these.
pub(crate) fn needs(text: &str, pipeline: &Pipeline, at: usize, wanted: &[usize]) -> Option<Edit> {
    let job = Some(&pipeline.jobs[at]).filter(|job| job.place.file == pipeline.file)?;
    let (name, ids) = (pipeline.needs_key(), |at: &usize| &pipeline.jobs[*at]);
    let is_gitlab = pipeline.system == PipelineSystem::GitLab;
    let listed = job.node.get(name).map_or(&[][..], Node::items);
    let is_kept = |item: &Node| wanted.iter().any(|at| Some(&*ids(at).id) == item.text().or(item.text_at("job")));
    let is_listed = |job: &&Job| listed.iter().any(|item| Some(&*job.id) == item.text().or(item.text_at("job")));
    // A Tekton task waits for one whose result it uses without naming it.
    let is_implied =
        |other: &&Job| pipeline.system == PipelineSystem::Tekton && job.takes.contains(&format!("job:{}", other.id));
    let added: Vec<_> = wanted.iter().map(ids).filter(|it| !is_listed(it) && !is_implied(it)).map(need).collect();
    let kept = listed.iter().filter(|item| is_kept(item));
    let flow = || {
        let named = |item: &Node| pipeline.jobs.iter().find(|job| Some(&*job.id) == item.text()).map(need);
        let all = kept.clone().map(named).chain(added.iter().cloned().map(Some)).collect::<Option<Vec<_>>>()?;
        Some(format!("{name}: [{}]", all.join(", ")))
    };
    let Some(Entry { place, .. }) = job.node.entry(name).filter(|it| is_within(it.place, job.place)) else {
        return key(text, job, &flow()?);
    };
    let old = Some(place.line - 1..place.last_line).filter(|_| begins_line(text, *place))?;
    let lines: Vec<_> = text.lines().take(old.end).skip(old.start).collect();
    let (indent, is_empty) = (" ".repeat(place.column), kept.clone().count() + added.len() == 0);
    let first = listed.first().map(|item| line(text, item.place.line)).filter(|it| it.trim_start().starts_with('-'));
    let new: Vec<_> = match first {
        _ if is_empty && !is_gitlab => Vec::new(),
        Some(first) if !is_empty => {
            let dash = first.split_inclusive('-').next()?;
            let is_dropped =
                |number| listed.iter().any(|it| !is_kept(it) && (it.place.line..=it.place.last_line).contains(&number));
            let rest = lines.iter().zip(place.line..).filter(|(_, number)| !is_dropped(*number));
            rest.map(|(line, _)| (*line).to_owned()).chain(added.iter().map(|need| format!("{dash} {need}"))).collect()
        }
        _ => {
            let comment = regex!(r"\s+#.*").find(lines.first()?).map_or("", |it| it.as_str());
            vec![format!("{indent}{}{comment}", flow()?)]
        }
    };
    // A comment there may well give the reason for the wait.
    let comments = lines.iter().filter(|line| line.contains('#')).count();
    (new.iter().filter(|line| line.contains('#')).count() == comments).then_some(Edit { old, new })
}

//! What happened, in order, with repeats folded into one.

use std::collections::HashMap;

use forgeyard_domain::{
    section::runbook::{MAX_MOMENTS, Moment, MomentKind},
    text::{duration, one_line},
};
use jiff::{SignedDuration, Timestamp};
use regex::regex;

/// Counted back from the latest thing that happened, so that saved objects of any age give a timeline.
const DEFAULT_WINDOW: SignedDuration = SignedDuration::from_hours(24);
const SOON: SignedDuration = SignedDuration::from_hours(1);

pub(super) struct Happening {
    pub(super) first: Timestamp,
    pub(super) last: Timestamp,
    pub(super) count: i64,
    pub(super) kind: MomentKind,
    pub(super) object: String,
    /// The same for the pods of one workload.
    pub(super) family: String,
    pub(super) what: String,
    /// Set if it is a sign of trouble in the subject.
    pub(super) symptom: Option<Symptom>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Symptom {
    /// Such as CrashLoopBackOff. A log's failure has none.
    pub(super) reason: String,
    pub(super) message: String,
}

impl Happening {
    pub(super) fn at(time: Timestamp, kind: MomentKind, object: &str, what: String) -> Self {
        let (object, family) = (object.to_owned(), object.to_owned());
        Self { first: time, last: time, count: 1, kind, object, family, what, symptom: None }
    }
}

pub(super) struct Timeline {
    pub(super) moments: Vec<Moment>,
    pub(super) omitted: usize,
    /// Latest first.
    pub(super) symptoms: Vec<Symptom>,
    /// A sentence, if the trouble began soon after a rollout.
    pub(super) coincidence: Option<String>,
}

pub(super) fn timeline(mut all: Vec<Happening>, since: Option<Timestamp>) -> Timeline {
    let since = since.or_else(|| all.iter().map(|it| it.last).max()?.checked_sub(DEFAULT_WINDOW).ok());
    all.retain(|it| since.is_none_or(|since| it.last >= since));
    all.sort_by(|a, b| (a.first, b.kind, &a.object, &a.what).cmp(&(b.first, a.kind, &b.object, &b.what)));
    let (mut folded, mut places) = (Vec::<(Happening, Vec<String>)>::new(), HashMap::new());
    for it in all {
        let name = it.object.rsplit('/').next().unwrap_or_default();
        // Addresses, ids and counts differ between repeats. Each rollout is news, though.
        let steady = match it.kind {
            MomentKind::Event => regex!(r"[\w.-]*\d[\w.-]*").replace_all(&it.what.replace(name, ""), "").into_owned(),
            _ => it.what.clone(),
        };
        let at = *places.entry((it.kind as u8, it.family.clone(), steady)).or_insert(folded.len());
        match folded.get_mut(at) {
            Some((known, others)) => {
                (known.last, known.count) = (known.last.max(it.last), known.count.saturating_add(it.count));
                others.extend((it.object != known.object).then_some(it.object));
            }
            None => folded.push((it, Vec::new())),
        }
    }
    let mut troubles: Vec<_> = folded.iter().map(|(it, _)| it).filter(|it| it.symptom.is_some()).collect();
    let coincidence = troubles.first().and_then(|trouble| {
        let is_before = |it: &&Happening| {
            it.kind == MomentKind::Rollout && it.object.starts_with("replicaset/") && it.first <= trouble.first
        };
        let rollout = folded.iter().map(|(it, _)| it).rfind(is_before)?;
        let gap = Some(trouble.first.duration_since(rollout.first)).filter(|gap| *gap <= SOON)?;
        Some(format!(
            "The first sign of trouble came {} after {} was created.",
            duration(gap.as_secs()),
            rollout.object
        ))
    });
    troubles.sort_by_key(|it| std::cmp::Reverse(it.last));
    let symptoms = troubles.into_iter().filter_map(|it| it.symptom.clone()).collect();
    let omitted = folded.len().saturating_sub(MAX_MOMENTS);
    Timeline { moments: folded.into_iter().skip(omitted).map(moment).collect(), omitted, symptoms, coincidence }
}

fn moment((it, mut others): (Happening, Vec<String>)) -> Moment {
    others.sort();
    others.dedup();
    let day = |time: Timestamp| time.strftime("%F").to_string();
    let last = it.last.strftime(if day(it.first) == day(it.last) { "%T" } else { "%F %T" });
    let repeats = if it.count > 1 { format!(" ({} times, the last at {last})", it.count) } else { String::new() };
    let object = if others.is_empty() { it.object } else { format!("{} and {} more", it.object, others.len()) };
    Moment { time: it.first, kind: it.kind, object, what: one_line(&it.what, 300) + &repeats }
}

//! Which lines of a log matter most.
//!
//! A line earns a score from its words, its step, its nearness to the step's end and its rarity. The score then flows
//! to its neighbours: far down an indented block or a stack trace, and hardly at all into routine output.
//!
//! The weights were checked against labelled logs, as docs/evidence.md tells. None is finely tuned.

mod cue;
mod pick;
mod rows;
mod template;

use std::{collections::HashMap, ops::RangeInclusive};

pub(crate) use self::pick::{Picker, clip};
pub(crate) use self::template::Baseline;
use self::{cue::Kind, rows::Row};
use crate::{
    line::Line,
    tools::{Diagnosis, Role, blame},
    verdict::FailedStep,
};

/// The least strength of a line that a passing run did not print.
const NEW_LINE: f32 = 0.3;
/// The least strength of a line that reads as an error by itself.
const STRONG: f32 = 0.8;

/// All that is known of a log before it is ranked.
pub(crate) struct Scene<'a> {
    pub(crate) log: &'a str,
    pub(crate) lines: usize,
    /// The steps that failed, in order, or the whole log as one if it does not say.
    pub(crate) steps: &'a [FailedStep<'a>],
    /// What tools reported in those steps, in order.
    pub(crate) reports: &'a [Diagnosis],
    pub(crate) baseline: &'a Baseline,
}

impl Scene<'_> {
    /// What a line's place counts for.
    fn weight(&self, index: usize) -> f32 {
        let position = self.steps.partition_point(|step| step.output.end <= index);
        let Some(step) = self.steps.get(position).filter(|step| step.output.contains(&index)) else {
            return 0.05;
        };
        let to_end = (step.output.end - index) as f32;
        let nearness = 0.3 + 0.7 / (1.0 + to_end / 100.0);
        // A later step often fails because the first did.
        nearness * if position == 0 { 1.0 } else { 0.6 }
    }

    fn report_at(&self, index: usize) -> Option<&Diagnosis> {
        let position = self.reports.partition_point(|report| *report.lines.end() < index);
        self.reports.get(position).filter(|report| report.lines.contains(&index))
    }
}

pub(crate) struct Ranking<'a> {
    rows: Vec<Row<'a>>,
    /// What each row earned by itself.
    own: Vec<f32>,
    scores: Vec<f32>,
}

/// The line that best tells of a failure.
#[derive(Clone, Copy)]
pub(crate) struct Lead<'a> {
    pub(crate) line: Line<'a>,
    /// It would be a failure even in a log that is not known to have one.
    pub(crate) is_certain: bool,
    /// Nothing in the step reads like an error.
    pub(crate) is_last_words: bool,
}

impl<'a> Ranking<'a> {
    pub(crate) fn of(scene: &Scene<'a>) -> Self {
        let mut rows = rows::rows(scene);
        rows.iter_mut().for_each(|row| inform(row, scene));
        let own = own_scores(&rows, scene);
        let scores = fold_repeats(&rows, spread(&rows, &own, scene));
        Self { rows, own, scores }
    }

    /// The most telling line of a step, or failing that its last words.
    pub(crate) fn lead(&self, step: &FailedStep) -> Option<Lead<'a>> {
        let rows = || {
            let within =
                |(row, _): &(&Row, &f32)| step.output.contains(&row.line.index) || step.notice == Some(row.line.index);
            self.rows.iter().zip(&self.own).filter(within).filter(|(row, _)| !matches!(row.cue.kind, Kind::Blank))
        };
        let telling = rows().filter(|(row, _)| row.cue.kind != Kind::Symptom || blame(row.line.text()).is_some());
        // Near the end of a step, even a faint word is more telling than none.
        let is_enough = |(row, own): &(&Row, &f32)| {
            **own >= if step.output.end.saturating_sub(row.line.index) < 30 { 0.1 } else { 0.2 }
        };
        let best = telling.filter(is_enough).rev().max_by(|a, b| a.1.total_cmp(b.1));
        let last_words =
            || rows().rfind(|(row, _)| !row.in_baseline && !matches!(row.cue.kind, Kind::Symptom | Kind::Frame));
        let (row, _) = best.or_else(last_words)?;
        Some(Lead {
            line: row.line,
            is_certain: best.is_some() && row.cue.strength >= STRONG,
            is_last_words: best.is_none(),
        })
    }

    /// Those of a range's lines that were ranked, as all near a report, a lead or a step's end were.
    pub(crate) fn lines(&self, range: RangeInclusive<usize>) -> impl Iterator<Item = Line<'a>> {
        let first = self.rows.partition_point(|row| row.line.index < *range.start());
        self.rows[first..].iter().map(|row| row.line).take_while(move |line| range.contains(&line.index))
    }

    pub(crate) fn is_alarming(&self, line: Line) -> bool {
        cue::cue(line.whole()).strength >= 0.5
    }
}

/// Adds what the tools' readers know of a row.
fn inform(row: &mut Row, scene: &Scene) {
    let cue = &mut row.cue;
    match scene.report_at(row.line.index) {
        Some(report) if report.role == Role::Symptom && cue.kind == Kind::Plain => {
            (cue.kind, cue.strength) = (Kind::Symptom, cue.strength * 0.5);
        }
        Some(report) if report.role > Role::Symptom && report.key == row.line.index => {
            cue.kind = Kind::Plain;
            cue.strength = match report.role {
                Role::Account => 1.5,
                _ => 1.1,
            };
        }
        _ => {}
    }
    if !matches!(cue.kind, Kind::Blank | Kind::Passing | Kind::Frame | Kind::Warning)
        && blame(row.line.text()).is_some()
    {
        cue.strength = cue.strength.max(STRONG) + 0.2;
    }
}

fn own_scores(rows: &[Row], scene: &Scene) -> Vec<f32> {
    let mut seen = HashMap::new();
    let score = |(row, weight): (&Row, f32)| {
        let is_new = !scene.baseline.is_empty() && !row.in_baseline && row.cue.kind == Kind::Plain;
        let strength = row.cue.strength.max(if is_new { NEW_LINE } else { 0.0 });
        if strength == 0.0 {
            return 0.0;
        }
        let earlier: &mut f32 = seen.entry(row.template.whole).or_default();
        let mut score = strength * weight / (1.0 + 0.1 * *earlier) / f32::from(row.alike).powf(0.1);
        *earlier += 1.0;
        if row.seen_passing {
            score *= 0.5;
        }
        if row.in_baseline {
            score *= 0.1;
        }
        score
    };
    rows.iter().zip(weights(rows, scene)).map(score).collect()
}

/// What each row's place counts for, among the errors around it.
fn weights(rows: &[Row], scene: &Scene) -> Vec<f32> {
    let mut weights: Vec<_> = rows.iter().map(|row| scene.weight(row.line.index)).collect();
    let is_error = |row: &Row| {
        row.cue.kind == Kind::Plain && row.cue.strength >= STRONG && !row.in_baseline && row.alike <= rows::MOST_REPEATS
    };
    for (position, step) in scene.steps.iter().enumerate() {
        let errors = (0..rows.len()).filter(|at| is_error(&rows[*at]) && step.output.contains(&rows[*at].line.index));
        let errors: Vec<_> = errors.collect();
        // In a run of errors the first is the cause, and the last shows how near the end they came.
        for run in errors.chunk_by(|one, next| rows[*next].line.index - rows[*one].line.index <= 25) {
            let [first, .., last] = *run else { continue };
            weights[first] = weights[last];
            run[1..].iter().for_each(|at| weights[*at] *= 0.65);
        }
        // The job's first error is a candidate however much follows it.
        if let Some(first) = errors.iter().find(|at| position == 0 && !rows[**at].seen_passing) {
            weights[*first] = weights[*first].max(0.6);
        }
    }
    weights
}

fn is_routine(row: &Row) -> bool {
    row.cue.kind == Kind::Passing
        || row.cue.strength == 0.0
            && row.cue.kind == Kind::Plain
            && (f32::from(row.alike) >= 8.0 || f32::from(row.opening_alike) >= 40.0)
}

/// Also behind a short tag, such as `[error]` or `#`.
fn is_indented(text: &str) -> bool {
    let untagged = text.split_once(' ').filter(|(tag, _)| tag.len() == 1 || tag.starts_with('[') && tag.ends_with(']'));
    [text, untagged.map_or("", |(_, rest)| rest)].iter().any(|text| text.starts_with([' ', '\t']))
}

/// The share of a score that passes to a row from the one above it.
fn flow_down(row: &Row, scene: &Scene) -> f32 {
    let is_indented = is_indented(row.line.text());
    match row.cue.kind {
        _ if scene.report_at(row.line.index).is_some_and(|report| report.role > Role::Symptom) => 0.985,
        Kind::Blank => 0.95,
        Kind::Frame => 0.97,
        Kind::Passing => 0.4,
        Kind::Symptom => 0.8,
        _ if is_routine(row) => {
            if is_indented {
                0.9
            } else {
                0.7
            }
        }
        _ if is_indented => 0.97,
        _ => 0.9,
    }
}

/// The share that passes to a row from the end of its step.
fn flow_from_end(row: &Row) -> f32 {
    match row.cue.kind {
        Kind::Blank | Kind::Symptom => 0.998,
        Kind::Frame => 0.99,
        _ if is_routine(row) => 0.93,
        _ => 0.98,
    }
}

fn spread(rows: &[Row], own: &[f32], scene: &Scene) -> Vec<f32> {
    let mut scores = own.to_vec();
    let adjacent = |upper: usize| rows[upper].line.index + 1 == rows[upper + 1].line.index;
    for at in 1..rows.len() {
        if adjacent(at - 1) {
            scores[at] = scores[at].max(scores[at - 1] * flow_down(&rows[at], scene));
        }
    }
    let (mut from_below, mut from_end) = (0.0f32, 0.0f32);
    for (at, row) in rows.iter().enumerate().rev() {
        let index = row.line.index;
        if at + 1 == rows.len() || !adjacent(at) {
            (from_below, from_end) = (0.0, 0.0);
        }
        let in_report = scene.report_at(index).is_some_and(|report| report.role > Role::Symptom);
        from_below *= match row.cue.kind {
            _ if in_report => 0.97,
            Kind::Blank | Kind::Frame => 0.9,
            _ if is_routine(row) => 0.5,
            _ => 0.75,
        };
        from_below = from_below.max(own[at]);
        from_end *= flow_from_end(row);
        if scene.steps.iter().any(|step| step.output.end == index + 1) {
            from_end = from_end.max(0.6 * scene.weight(index));
        }
        if scene.steps.iter().any(|step| step.output.start == index + 1) {
            from_end *= 0.3;
        }
        let near = scores[at].max(from_below);
        let both = near.max(from_end) + 0.2 * near.min(from_end);
        // A little for every row, so that spare room goes to context, from the end back.
        scores[at] = both + 0.001 * (index + 1) as f32 / scene.lines as f32;
        if scene.steps.iter().any(|step| step.command == Some(index) || step.notice == Some(index)) {
            scores[at] = scores[at].max(0.55);
        } else if row.cue.kind == Kind::Symptom {
            scores[at] *= 0.7;
        }
    }
    scores
}

/// Each repeat of a line is worth less than the one before, and routine ones are soon worth nothing.
fn fold_repeats(rows: &[Row], mut scores: Vec<f32>) -> Vec<f32> {
    let mut best_first: Vec<_> = (0..rows.len()).filter(|at| rows[*at].cue.kind != Kind::Blank).collect();
    best_first.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    let mut seen = HashMap::new();
    for at in best_first {
        let row = &rows[at];
        let earlier: &mut f32 = seen.entry(row.template.whole).or_default();
        let is_filler = *earlier >= 16.0 && is_routine(row) && !is_indented(row.line.text());
        scores[at] = if is_filler { 0.0 } else { scores[at] / (1.0 + 0.05 * *earlier) };
        *earlier += 1.0;
        scores[at] /= 1.0 + 0.1 * row.line.whole().len().min(400) as f32 / 100.0;
        if row.in_baseline {
            scores[at] *= 0.6;
        }
    }
    scores
}

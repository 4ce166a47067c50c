//! The lines worth a closer look. However long the log, there is a bounded number of them.

use std::{iter::once, ops::Range};

use super::{
    NEW_LINE, Scene,
    cue::{Cue, cue, strength},
    template::{Tally, Template, template},
};
use crate::line::Line;

const MOST_ANCHORS: usize = 200;
/// A line that has come this often tells nothing new.
pub(super) const MOST_REPEATS: u16 = 32;
const BEFORE: usize = 30;
const AFTER: usize = 150;
const TAIL: usize = 400;

pub(super) struct Row<'a> {
    pub(super) line: Line<'a>,
    pub(super) cue: Cue,
    pub(super) template: Template,
    /// How many lines of the log share its template, and its first word.
    pub(super) alike: u16,
    pub(super) opening_alike: u16,
    /// A step that passed printed it too.
    pub(super) seen_passing: bool,
    /// A run that passed printed it too.
    pub(super) in_baseline: bool,
}

pub(super) fn rows<'a>(scene: &Scene<'a>) -> Vec<Row<'a>> {
    let (mut all, mut passing) = (Tally::for_lines(scene.lines), Tally::for_lines(scene.lines));
    let mut anchors = Vec::new();
    let first_failed = scene.steps.first().map_or(0, |step| step.output.start);
    for line in Line::all(scene.log) {
        let text = crate::tools::unwrap(line.whole());
        let template = template(text);
        all.add(template.opening);
        let repeats = all.add(template.whole);
        if line.index < first_failed {
            passing.add(template.whole);
        }
        if repeats > MOST_REPEATS {
            continue;
        }
        let place = scene.weight(line.index);
        let is_new = !scene.baseline.is_empty() && !scene.baseline.has(template);
        let strength = strength(text).0.max(if is_new { NEW_LINE } else { 0.0 });
        if strength > 0.0 {
            anchors.push((strength * place / f32::from(repeats).sqrt(), line.index));
            if anchors.len() == 8 * MOST_ANCHORS {
                keep_best(&mut anchors);
            }
        }
    }
    keep_best(&mut anchors);

    let keys = anchors.iter().map(|(_, index)| *index).chain(scene.reports.iter().map(|report| report.key));
    let around = keys.map(|index| index.saturating_sub(BEFORE)..index + AFTER);
    let steps = scene.steps.iter().flat_map(|step| {
        let single = [step.command, step.notice].into_iter().flatten().map(|index| index..index + 1);
        single.chain(once(step.output.end.saturating_sub(TAIL)..step.output.end))
    });
    let mut windows: Vec<Range<usize>> =
        around.chain(steps).chain(once(scene.lines.saturating_sub(TAIL)..scene.lines)).collect();
    windows.sort_by_key(|window| window.start);
    let mut windows = windows.into_iter().peekable();
    let in_a_window = |line: &Line| {
        while windows.next_if(|window| window.end <= line.index).is_some() {}
        windows.peek().is_some_and(|window| window.contains(&line.index))
    };
    let row = |line: Line<'a>| {
        let template = template(line.text());
        Row {
            line,
            cue: cue(line.whole()),
            template,
            alike: all.count(template.whole),
            opening_alike: all.count(template.opening),
            seen_passing: passing.count(template.whole) > 0,
            in_baseline: scene.baseline.has(template),
        }
    };
    Line::all(scene.log).filter(in_a_window).map(row).collect()
}

fn keep_best(anchors: &mut Vec<(f32, usize)>) {
    anchors.sort_by(|a, b| b.0.total_cmp(&a.0));
    anchors.truncate(MOST_ANCHORS);
}

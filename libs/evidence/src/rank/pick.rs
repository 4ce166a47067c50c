//! Spending a budget of bytes on a ranked log.

use std::{borrow::Cow, ops::RangeInclusive};

use super::{
    Ranking,
    cue::{Kind, cue},
    rows::Row,
};

const MAX_LINE_BYTES: usize = 400;

/// Consecutive lines.
#[derive(Debug)]
pub(crate) struct Excerpt {
    /// Counted from 0.
    pub(crate) first: usize,
    pub(crate) lines: Vec<String>,
}

pub(crate) struct Picker<'a> {
    ranking: &'a Ranking<'a>,
    taken: Vec<bool>,
    room: usize,
    line_bytes: usize,
}

impl<'a> Picker<'a> {
    pub(crate) fn new(ranking: &'a Ranking<'a>, max_bytes: usize) -> Self {
        let line_bytes = MAX_LINE_BYTES.min(max_bytes.saturating_sub(1));
        Self { ranking, taken: vec![false; ranking.rows.len()], room: max_bytes, line_bytes }
    }

    /// The lines around a key line: those of its report if it has one, or else those that belong with it.
    pub(crate) fn cite(
        &mut self,
        key: usize,
        report: Option<&RangeInclusive<usize>>,
        max_bytes: usize,
    ) -> Option<Excerpt> {
        let Ranking { rows, scores, .. } = self.ranking;
        let at = rows.binary_search_by_key(&key, |row| row.line.index).ok().filter(|at| !self.taken[*at])?;
        let belongs = |other: usize| match report {
            Some(lines) if lines.start() < lines.end() => lines.contains(&rows[other].line.index),
            _ => scores[other] >= scores[at] * 0.6,
        };
        self.grow(at, max_bytes, belongs)
    }

    /// The best of the rest, as far as the budget goes.
    pub(crate) fn fill(mut self) -> Vec<Excerpt> {
        let Ranking { rows, scores, .. } = self.ranking;
        let mut best_first: Vec<_> = (0..rows.len()).filter(|at| !self.taken[*at] && scores[*at] > 0.0).collect();
        best_first.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
        let (mut chosen, mut room) = (vec![false; rows.len()], self.room);
        for &at in &best_first {
            let Some(left) = room.checked_sub(self.cost(at)) else { break };
            (chosen[at], room) = (true, left);
        }
        let mut excerpts = Vec::new();
        for at in best_first.into_iter().take_while(|at| chosen[*at]) {
            if !self.taken[at] && rows[at].cue.kind != Kind::Blank {
                // The first few are short, so that a reader soon sees several candidates.
                let max_bytes = if excerpts.len() < 2 { 300 } else { 1500 };
                excerpts.extend(self.grow(at, max_bytes, |other| chosen[other]));
            }
        }
        excerpts
    }

    /// Takes a row, then the better of its free neighbours, again and again.
    fn grow(&mut self, at: usize, max_bytes: usize, belongs: impl Fn(usize) -> bool) -> Option<Excerpt> {
        let Ranking { rows, scores, .. } = self.ranking;
        let mut spent = Some(self.cost(at)).filter(|cost| *cost <= self.room)?;
        let (mut first, mut last) = (at, at);
        loop {
            let is_open = |other: &usize| {
                rows.get(*other).is_some_and(|row| row.line.index + at == rows[at].line.index + *other)
                    && !self.taken[*other]
                    && belongs(*other)
                    && spent + self.cost(*other) <= max_bytes.min(self.room)
            };
            let neighbours = [first.checked_sub(1), Some(last + 1)].into_iter().flatten().filter(is_open);
            let Some(next) = neighbours.max_by(|a, b| scores[*a].total_cmp(&scores[*b])) else { break };
            (first, last, spent) = (first.min(next), last.max(next), spent + self.cost(next));
        }
        let is_empty = |row: &Row| row.line.whole().is_empty();
        first += rows[first..at].iter().take_while(|row| is_empty(row)).count();
        last -= rows[at + 1..=last].iter().rev().take_while(|row| is_empty(row)).count();
        self.taken[first..=last].fill(true);
        self.room -= (first..=last).map(|at| self.cost(at)).sum::<usize>();
        let shown = |row: &Row| clip_around(row.line.whole(), row.cue.from_end, self.line_bytes).into_owned();
        Some(Excerpt { first: rows[first].line.index, lines: rows[first..=last].iter().map(shown).collect() })
    }

    fn cost(&self, at: usize) -> usize {
        self.ranking.rows[at].line.whole().len().min(self.line_bytes) + 1
    }
}

/// At most `max_bytes` of a line, with its most telling words.
pub(crate) fn clip(line: &str, max_bytes: usize) -> Cow<'_, str> {
    if line.len() <= max_bytes { line.into() } else { clip_around(line, cue(line).from_end, max_bytes) }
}

fn clip_around(line: &str, from_end: usize, max_bytes: usize) -> Cow<'_, str> {
    use forgeyard_domain::text::clip;
    let at = line.len().saturating_sub(from_end);
    if line.len() <= max_bytes {
        line.into()
    } else if at < max_bytes * 2 / 3 {
        clip(line, max_bytes).into()
    } else {
        // The beginning says whose line it is.
        let head = clip(line, max_bytes / 4);
        let room = max_bytes - head.len();
        let from = line.ceil_char_boundary((at - room / 4).min(line.len() - room));
        format!("{head}{}", clip(&line[from..], room)).into()
    }
}

//! From what tools reported, and from the ranking, to the distinct failures of one step.

mod wording;

use std::{
    collections::{HashSet, VecDeque},
    ops::RangeInclusive,
};

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use crate::{
    bundle::Basis,
    line::Line,
    rank::{Baseline, Ranking},
    signature::signature,
    tools::{Diagnosis, Role, blame, diagnose_where, is_foreign, places},
    verdict::FailedStep,
};

/// Counting stops here, which bounds the ranker's work.
pub(crate) const MOST_REPORTS: usize = 200;
const MOST_HINTS: usize = 32;

/// The distinct reports within the failed steps, in order.
pub(crate) fn reports(log: &str, steps: &[FailedStep]) -> Vec<Diagnosis> {
    let (mut named, mut mentions, mut hints) = (Vec::new(), Vec::new(), VecDeque::new());
    let mut seen = HashSet::new();
    let has_failed = |index: usize| steps.iter().any(|step| step.output.contains(&index));
    for report in diagnose_where(log, has_failed).filter(|report| has_failed(report.key)) {
        let kept = match report.role {
            Role::Account => &mut named,
            Role::Mention => &mut mentions,
            // Of traces and symptoms, the last are the likeliest to have ended the step.
            Role::Trace | Role::Symptom => {
                hints.truncate(MOST_HINTS - 1);
                hints.push_front(report);
                continue;
            }
        };
        let signature = || signature(report.cause, report.test.as_deref(), report.file.as_deref(), &report.message);
        if kept.len() < MOST_REPORTS
            && seen.insert((report.role == Role::Account, report.file.clone(), report.line, signature()))
        {
            kept.push(report);
        }
        if named.len() == MOST_REPORTS {
            break;
        }
    }
    named.extend(mentions.into_iter().chain(hints));
    named.sort_by_key(|report| report.key);
    named
}

/// One step of a ranked log.
pub(crate) struct Step<'a> {
    pub(crate) step: &'a FailedStep<'a>,
    pub(crate) reports: &'a [Diagnosis],
    pub(crate) ranking: &'a Ranking<'a>,
    pub(crate) baseline: &'a Baseline,
    /// Something other than its own output says that it failed.
    pub(crate) is_known_to_fail: bool,
}

impl Step<'_> {
    pub(crate) fn failures(&self) -> Vec<(Diagnosis, Basis)> {
        let named = self.named();
        let found = if named.is_empty() { self.unnamed().into_iter().collect() } else { named };
        let mut found: Vec<_> = found.into_iter().map(|(found, basis)| (self.complete(found, basis), basis)).collect();
        if let Some(last) = self.last_straw(&found) {
            // A step goes on past a linter that it ignores, or a test that it runs again.
            let went_on = |(known, _): &(Diagnosis, Basis)| {
                known.cause == Cause::Lint || self.is_well(known.key + 1..=last.key - 1)
            };
            let position = if found.iter().all(went_on) { 0 } else { found.len() };
            found.insert(position, (self.complete(last, Basis::Wording), Basis::Wording));
        }
        found
    }

    /// Trouble outside the code with which the step ends, after all that tools reported.
    fn last_straw(&self, found: &[(Diagnosis, Basis)]) -> Option<Diagnosis> {
        let reports = self.reported(Role::Account).chain(self.reported(Role::Mention));
        let told_to = reports.map(|report| *report.lines.end()).max().filter(|_| self.is_known_to_fail)?;
        let end = self.step.output.end.checked_sub(1)?;
        let (line, cause) = self
            .ranking
            .lines(end.saturating_sub(3).max(told_to + 1)..=end)
            .find_map(|line| Some((line, blame(line.text())?)))?;
        let is_news = found.iter().all(|(known, _)| known.cause != cause && known.key < line.index);
        is_news.then(|| Diagnosis::new(line, cause, &wording::message(line)))
    }

    fn reported(&self, role: Role) -> impl DoubleEndedIterator<Item = &Diagnosis> + Clone {
        self.reports.iter().filter(move |report| report.role == role && self.step.output.contains(&report.key))
    }

    /// The failures that tools name.
    fn named(&self) -> Vec<(Diagnosis, Basis)> {
        let mut found: Vec<_> = self.reported(Role::Account).cloned().collect();
        for mention in self.reported(Role::Mention) {
            let is_same = |known: &&mut Diagnosis| match (&known.test, &mention.test) {
                (Some(known), Some(test)) => is_same_test(known, test),
                (_, Some(_)) => false,
                (_, None) => mention.file.is_none() || (&known.file, known.line) == (&mention.file, mention.line),
            };
            match found.iter_mut().find(is_same) {
                Some(known) if known.message.is_empty() => known.message.clone_from(&mention.message),
                Some(_) => {}
                None => found.push(mention.clone()),
            }
        }
        // A failed test's message is often one that passing runs print too. Its name is not.
        let is_usual = |report: &Diagnosis| {
            report.test.is_none()
                && self.ranking.lines(report.lines.clone()).all(|line| self.baseline.has_line(line.text()))
        };
        found.into_iter().filter(|report| !is_usual(report)).map(|report| (report, Basis::Report)).collect()
    }

    /// The one failure of a step in which no tool names any.
    fn unnamed(&self) -> Option<(Diagnosis, Basis)> {
        let lead = self.ranking.lead(self.step);
        let of_line = |line: Line| Diagnosis::new(line, Cause::Unknown, &wording::message(line));
        let notice =
            || Some((of_line(self.ranking.lines(self.step.notice?..=self.step.notice?).next()?), Basis::Wording));
        // Whatever a stopped step was printing is not why it stopped.
        let was_stopped = notice().is_some_and(|(notice, _)| blame(&notice.message).is_some());
        let Some(lead) = lead.filter(|_| !self.step.cancelled && !was_stopped) else { return notice() };
        if !self.is_known_to_fail && (!lead.is_certain || self.recovers_after(lead.line)) {
            return None;
        }
        if let Some(trace) = self.reported(Role::Trace).find(|trace| trace.lines.contains(&lead.line.index)) {
            return Some((trace.clone(), Basis::Report));
        }
        let mut found = of_line(lead.line);
        let own_place = places(lead.line.text()).find(|(file, _)| !is_foreign(file));
        if let Some((file, line)) = own_place {
            found = found.at(file, line);
        } else if let Some(symptom) = self.reported(Role::Symptom).find(|it| it.key >= found.key && it.file.is_some()) {
            (found.file, found.line) = (symptom.file.clone(), symptom.line);
        }
        Some((found, if lead.is_last_words { Basis::LastWords } else { Basis::Wording }))
    }

    /// Whether the output goes on to say that all was well.
    fn recovers_after(&self, error: Line) -> bool {
        let end = self.step.output.end;
        self.is_well(end.saturating_sub(12).max(error.index + 1)..=end)
    }

    /// Whether some lines tell of a success, and of no error after it.
    fn is_well(&self, lines: RangeInclusive<usize>) -> bool {
        let success = regex!(
            r"(?i-u)^[ [:punct:]]*(?:ok|pass|[0-9]+ done)\b|\b(?:success|successful|successfully|succeeded|passed|passing|connected|is up|is ready)\b|\b0 fail|: ok\b"
        );
        // A job that failed also tidies up successfully.
        let tidying = regex!(r"(?i-u)roll(?:ed )?back|clean|upload|tear ?down|remov|delet|stop");
        let is_success = |text: &str| success.is_match(text) && !tidying.is_match(text);
        self.ranking
            .lines(lines)
            .fold(false, |is_well, line| !self.ranking.is_alarming(line) && (is_well || is_success(line.text())))
    }

    /// Adds what lies outside the code, and any remedy that is printed nearby.
    fn complete(&self, mut found: Diagnosis, basis: Basis) -> Diagnosis {
        let (first, last) = (*found.lines.start(), *found.lines.end());
        let within = |first: usize, last: usize| {
            let lines = self.ranking.lines(first..=last);
            lines.filter(|line| self.step.output.contains(&line.index))
        };
        // Around a test or a compiler's error lie its source and its output, which may mention anything.
        let around = match (found.cause, basis) {
            (Cause::Test | Cause::Code | Cause::Lint, _) => None,
            (_, Basis::Report) => Some(within(first, last)),
            _ => Some(within(first.saturating_sub(2), last + 4)),
        };
        let is_warning = |text: &str| regex!(r"(?i-u)warn|retrying").is_match(text);
        if found.cause != Cause::Lint {
            let blamed = blame(&found.message)
                .or_else(|| around?.map(Line::text).filter(|text| !is_warning(text)).find_map(blame));
            found.cause = blamed.unwrap_or(found.cause);
        }
        if found.cause == Cause::Unknown {
            found.cause = wording::cause(&found.message, self.step.name);
        }
        if found.fix.is_none() {
            let (before, after) = match (basis, found.cause) {
                (Basis::Report, Cause::Test | Cause::Code) => (0, 0),
                (Basis::Report, _) => (0, 8),
                _ => (8, 12),
            };
            let nearby = within(found.key, last + after).chain(within(first.saturating_sub(before), found.key));
            found.fix = nearby.filter(|_| found.test.is_none()).find_map(wording::fix);
        }
        found
    }
}

/// What an exit code says when nothing else does.
pub(crate) fn cause_given(cause: Cause, exit_code: Option<i32>) -> Cause {
    match (cause, exit_code) {
        (Cause::Unknown, Some(137)) => Cause::Resources,
        (Cause::Unknown, Some(124)) => Cause::Timeout,
        (Cause::Unknown, Some(126 | 127)) => Cause::Config,
        _ => cause,
    }
}

/// Tools spell one test in several ways, with more or less of its path.
pub(crate) fn is_same_test(one: &str, other: &str) -> bool {
    let words = |name| {
        let words = str::rsplit(name, |c: char| !c.is_alphanumeric() && c != '_');
        words.filter(|word| !word.is_empty() && *word != "py")
    };
    one == other
        || words(one).next().is_some()
            && words(other).next().is_some()
            && words(one).zip(words(other)).all(|(a, b)| a == b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_known_by_the_end_of_its_name() {
        assert!(is_same_test("tests/test_cart.py::TestCart::test_total[1]", "tests.test_cart.TestCart.test_total[1]"));
        assert!(is_same_test("com.acme.CartTest.total", "CartTest > total()"));
        assert!(!is_same_test("CartTest.total", "OrderTest.total"));
        assert!(!is_same_test("test_total[1]", "test_total[2]"));
        assert!(!is_same_test("total", "+"));
    }
}

//! Reading the output of build and test tools, one small module each.

mod cargo;
mod cc;
mod docker;
mod dotnet;
mod environment;
mod eslint;
mod go;
mod gradle;
mod jest;
mod maven;
mod mocha;
mod npm;
mod place;
mod plain;
mod python;
mod remedy;
mod rspec;
mod terraform;
mod text;
mod tsc;
mod vitest;
mod wrappers;

use std::{ops::RangeInclusive, sync::LazyLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use forgeyard_domain::recommendation::Cause;

pub(crate) use self::{
    environment::blame,
    place::{is_foreign, leading_place, places},
    remedy::{remedy, remedy_with, unboxed},
    wrappers::unwrap,
};
use crate::line::Line;

/// The first to read a line has it.
const TOOLS: &[Tool] = &[
    cargo::TOOL,
    go::TOOL,
    python::TOOL,
    jest::TOOL,
    vitest::TOOL,
    mocha::TOOL,
    npm::TOOL,
    tsc::TOOL,
    eslint::TOOL,
    maven::TOOL,
    gradle::TOOL,
    dotnet::TOOL,
    rspec::TOOL,
    terraform::TOOL,
    docker::TOOL,
    cc::TOOL,
    plain::TOOL,
];

struct Tool {
    /// `read` is shown only lines that hold one of these.
    triggers: &'static [&'static str],
    read: fn(Line) -> Option<Diagnosis>,
}

/// What a report is to the failure that it tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// It only says that something before it failed, as "could not compile" does.
    Symptom,
    /// An uncaught exception's trace. Passing programs log these too, so it counts only where nothing better is told.
    Trace,
    /// It names a failure that is told in full elsewhere, as a closing list of failed tests does.
    Mention,
    /// The full account.
    Account,
}

/// One failure, as a tool reported it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnosis {
    pub(crate) role: Role,
    pub(crate) cause: Cause,
    /// The whole report, by index.
    pub(crate) lines: RangeInclusive<usize>,
    /// The line that says it best.
    pub(crate) key: usize,
    /// What went wrong, in the tool's words and without the test's name or place.
    pub(crate) message: String,
    pub(crate) test: Option<String>,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<i64>,
    /// A remedy that the tool printed, in its words.
    pub(crate) fix: Option<String>,
}

impl Diagnosis {
    /// An account of one line.
    pub(crate) fn new(at: Line, cause: Cause, message: &str) -> Self {
        Self {
            role: Role::Account,
            cause,
            lines: at.index..=at.index,
            key: at.index,
            message: message.trim().to_owned(),
            test: None,
            file: None,
            line: None,
            fix: None,
        }
    }

    /// Widens the report to include a line.
    pub(crate) fn through(mut self, line: Option<Line>) -> Self {
        if let Some(Line { index, .. }) = line {
            self.lines = index.min(*self.lines.start())..=index.max(*self.lines.end());
        }
        self
    }

    pub(crate) fn at(self, file: &str, line: &str) -> Self {
        Self { file: Some(file.to_owned()), line: line.parse().ok(), ..self }
    }

    pub(crate) fn of_test(self, name: &str) -> Self {
        Self { test: Some(name.trim().to_owned()), ..self }
    }

    pub(crate) fn being(self, role: Role) -> Self {
        Self { role, ..self }
    }
}

struct Triggers {
    finder: AhoCorasick,
    /// For each trigger, a bit for its place in `TOOLS`.
    tools: Vec<u32>,
}

#[expect(clippy::expect_used, reason = "the triggers are literals that the tests run")]
static TRIGGERS: LazyLock<Triggers> = LazyLock::new(|| {
    let all = TOOLS.iter().enumerate().flat_map(|(at, tool)| tool.triggers.iter().map(move |text| (1 << at, text)));
    let (tools, texts): (Vec<u32>, Vec<&str>) = all.unzip();
    let finder = AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).prefilter(false).build(texts);
    Triggers { finder: finder.expect("the triggers are valid"), tools }
});

/// Every report in a log, in order. Lines inside a report do not start another.
pub(crate) fn diagnose(log: &str) -> impl Iterator<Item = Diagnosis> {
    diagnose_where(log, |_| true)
}

/// The reports that begin on some of the lines.
pub(crate) fn diagnose_where(log: &str, is_wanted: impl Fn(usize) -> bool) -> impl Iterator<Item = Diagnosis> {
    let mut read_to = None;
    Line::all(log).filter_map(move |line| {
        if Some(line.index) <= read_to || !is_wanted(line.index) {
            return None;
        }
        let Triggers { finder, tools } = &*TRIGGERS;
        let triggered =
            finder.find_overlapping_iter(line.text()).fold(0, |bits, found| bits | tools[found.pattern().as_usize()]);
        let mut readers = TOOLS.iter().enumerate().filter(|(at, _)| triggered & (1 << at) != 0);
        let diagnosis = (triggered != 0).then(|| readers.find_map(|(_, tool)| (tool.read)(line)))??;
        read_to = Some(*diagnosis.lines.end());
        Some(diagnosis)
    })
}

/// One line for each report in a fixture, to compare with what a person reads there.
#[cfg(test)]
fn told(log: &str) -> Vec<String> {
    let tell = |found: Diagnosis| {
        let place = found.file.map(|file| found.line.map_or(file.clone(), |line| format!("{file}:{line}")));
        let head = format!("{:?} {} {}-{}", found.role, found.cause, found.lines.start() + 1, found.lines.end() + 1);
        let parts = [Some(head), found.test, place, Some(found.message), found.fix.map(|fix| format!("fix: {fix}"))];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" | ")
    };
    diagnose(&crate::clean::clean(log).text).map(tell).collect()
}

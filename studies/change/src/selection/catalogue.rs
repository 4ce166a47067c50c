//! The tests that the evidence names, by suite, with how each has fared.

use std::collections::{BTreeMap, HashMap};

use forgeyard_advisor::study::{Material, Notes};
use forgeyard_domain::{format::EvidenceFormat, recommendation::MAX_NAME_BYTES, text::one_line};
use forgeyard_evidence::{Ending, TestCase, test_cases};
use regex::regex;

use super::naming::key;
use crate::{layout::language, paths::normal};

/// A test that broke and was mended has turned twice.
const FLAKY_TURNS: usize = 3;

#[derive(Default)]
pub(super) struct Test {
    pub(super) name: String,
    /// As its source declares it: without its class, module or parameters.
    pub(super) own_name: String,
    /// Its name without parameters, which its other cases share.
    pub(super) family: String,
    pub(super) suite: usize,
    /// For each report in which it ran: the report's position, and whether it failed in the end.
    runs: Vec<(usize, bool)>,
    pub(super) passed_on_retry: bool,
    milliseconds: Vec<i64>,
}

/// A class, module, package or file of tests.
pub(super) struct Suite {
    /// Empty if the report gives none.
    pub(super) name: String,
    pub(super) file: Option<String>,
    pub(super) tests: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Catalogue {
    pub(super) tests: Vec<Test>,
    pub(super) suites: Vec<Suite>,
    pub(super) reports: usize,
    suites_by_name: HashMap<(String, Option<String>), usize>,
    tests_by_name: HashMap<(usize, String), usize>,
}

impl Test {
    pub(super) fn runs(&self) -> usize {
        self.runs.len()
    }

    pub(super) fn failures(&self) -> usize {
        self.runs.iter().filter(|(_, failed)| *failed).count()
    }

    pub(super) fn is_flaky(&self) -> bool {
        self.passed_on_retry || self.runs.windows(2).filter(|pair| pair[0].1 != pair[1].1).count() >= FLAKY_TURNS
    }

    pub(super) fn median(&self) -> Option<i64> {
        let mut times = self.milliseconds.clone();
        times.sort_unstable();
        times.get(times.len() / 2).copied()
    }
}

impl Catalogue {
    pub(super) fn read(material: &Material, notes: &mut Notes) -> Self {
        let mut catalogue = Self::default();
        for document in material.all(EvidenceFormat::JUnit) {
            let mut cases = 0;
            let broke_at = test_cases(document.text(), |case| {
                catalogue.add(case);
                cases += 1;
            });
            if broke_at.is_some() {
                notes.lacks(document.source(), "It is cut off or damaged, and only the tests before that were read.");
            } else if cases == 0 {
                notes.lacks(document.source(), "It names no test.");
            }
            catalogue.reports += 1;
        }
        catalogue
    }

    fn add(&mut self, case: TestCase) {
        let suite = suite_name(&case);
        let file = case.file.as_deref().or(Some(&*case.suite).filter(|suite| is_path(suite)));
        let file = file.or(Some(&*suite).filter(|suite| is_path(suite))).map(normal);
        let at = self.place(&suite, file, &case.full_name, &case.name);
        let (test, failed) = (&mut self.tests[at], case.ending >= Ending::Failed);
        if case.ending == Ending::Skipped {
            return;
        }
        test.passed_on_retry |= case.was_retried && !failed;
        match test.runs.last_mut().filter(|(report, _)| *report == self.reports) {
            Some((_, had_failed)) => {
                test.passed_on_retry |= *had_failed && !failed;
                *had_failed = failed;
            }
            None => test.runs.push((self.reports, failed)),
        }
        test.milliseconds.extend(case.time.as_deref().and_then(milliseconds));
    }

    fn place(&mut self, suite: &str, file: Option<String>, name: &str, short: &str) -> usize {
        let (own_name, parameters) = parted(short);
        let family = name.strip_suffix(parameters).unwrap_or(name);
        let (suite, name) = (one_line(suite, MAX_NAME_BYTES), one_line(name, MAX_NAME_BYTES));
        let suite = *self.suites_by_name.entry((suite, file)).or_insert_with_key(|(name, file)| {
            self.suites.push(Suite { name: name.clone(), file: file.clone(), tests: Vec::new() });
            self.suites.len() - 1
        });
        *self.tests_by_name.entry((suite, name)).or_insert_with_key(|(_, name)| {
            self.suites[suite].tests.push(self.tests.len());
            let (own_name, family) = (own_name.to_owned(), one_line(family, MAX_NAME_BYTES));
            self.tests.push(Test { name: name.clone(), own_name, family, suite, ..Test::default() });
            self.tests.len() - 1
        })
    }

    /// The tests that coverage means by each name. LCOV allows only letters, digits and underscores, so only those
    /// are compared. A name that means no one test or suite of the reports is a test of its own.
    pub(super) fn adopt<'a>(&mut self, names: impl Iterator<Item = &'a String>) -> BTreeMap<&'a str, Vec<usize>> {
        let mut known = HashMap::<String, Vec<&[usize]>>::new();
        for suite in &self.suites {
            for at in &suite.tests {
                let Test { name, own_name, .. } = &self.tests[*at];
                let keys = [Some(name), Some(own_name).filter(|own| *own != name)].into_iter().flatten();
                keys.for_each(|name| known.entry(key(name)).or_default().push(std::slice::from_ref(at)));
            }
            known.entry(key(&suite.name)).or_default().push(&suite.tests);
        }
        let family = |tests: &[usize]| tests.first().map(|at| &self.tests[*at]).map(|it| (it.suite, &it.family));
        // Pytest's own ids have the file's extension, and its reports do not.
        let meant = |name: &'a String| match known.get(&key(&regex!(r"[._]py(::|__)|\|run$").replace_all(name, ""))) {
            Some(found) if found.windows(2).all(|pair| family(pair[0]) == family(pair[1])) => (&**name, found.concat()),
            _ => (name.as_str(), Vec::new()),
        };
        let mut adopted: BTreeMap<_, _> = names.map(meant).collect();
        for (name, tests) in adopted.iter_mut().filter(|(_, tests)| tests.is_empty()) {
            tests.push(self.place("", None, name, name));
        }
        adopted
    }
}

fn is_path(name: &str) -> bool {
    language(name).is_some() && !name.contains(' ') && (name.contains('/') || crate::layout::is_named_as_test(name))
}

fn suite_name(case: &TestCase) -> String {
    let TestCase { class, name, suite, .. } = case;
    let bare = name.split(['(', '[', ' ']).next().unwrap_or(name);
    match (bare.rsplit_once("::"), bare.rsplit_once('.')) {
        // Rust gives the crate as the class, and the module in the name.
        (Some((module, _)), _) if !class.is_empty() && class != name => format!("{class}::{module}"),
        // Jest gives the name as the class too.
        _ if !class.is_empty() && class != name => class.clone(),
        (Some((outer, _)), _) | (_, Some((outer, _))) if class.is_empty() && !is_path(suite) => outer.to_owned(),
        _ => suite.clone(),
    }
}

/// A test's own name, and the parameters or Go subtest that follow it.
fn parted(name: &str) -> (&str, &str) {
    let found = regex!(r"(?s)^(?:[\w+]+(?:\.|::))*(\w+)((?:[(\[/].*)?)$").captures(name);
    found.map(|found| found.extract()).map_or((name, ""), |(_, [own, parameters])| (own, parameters))
}

/// Surefire writes 1,234.5, and some locales 0,25.
fn milliseconds(seconds: &str) -> Option<i64> {
    let seconds = seconds.trim().replace(',', if seconds.contains('.') { "" } else { "." });
    seconds.parse::<f64>().ok().filter(|seconds| (0.0..1e7).contains(seconds)).map(|it| (it * 1000.0).round() as i64)
}

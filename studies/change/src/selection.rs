//! TestSelectionHint: which tests to run first. It orders tests, and never takes one away.

mod advice;
mod catalogue;
mod naming;
mod ranking;
mod ties;

use std::{cmp::Reverse, collections::HashSet};

use forgeyard_advisor::{
    instructions,
    study::{Checking, Material, Notes, Study, schema},
};
use forgeyard_domain::{
    format::EvidenceFormat,
    reason::Problem,
    recommendation::{Category, Recommendation},
    section::tests::{MAX_TESTS, SelectedTest, TestReason, TestSelection},
    text::clip,
};
use forgeyard_evidence::is_junit;
use regex::regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::{advice::Found, catalogue::Catalogue, ties::Ties};
use crate::{
    coverage::{self, is_coverage},
    diff::{self, File, is_diff},
    excerpt, objections,
    paths::Matcher,
};

/// Their room in the list is kept free, so that they never push out one of code's.
const MOST_FROM_A_MODEL: usize = 5;
const MOST_OFFERED: usize = 20;
const MOST_TOLD: usize = 8;
const MOST_UNMATCHED: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestSelectionHint {
    selection: TestSelection,
    /// Tests and suites of the evidence that are not selected. A model may add only these.
    offered: Vec<SelectedTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Said {
    #[serde(default)]
    more_tests: Vec<Added>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Added {
    test: String,
    why: String,
}

fn offer_id(position: usize) -> String {
    format!("T{}", position + 1)
}

impl Study for TestSelectionHint {
    const CATEGORY: Category = Category::Testing;
    const FORMATS: &[EvidenceFormat] = &[EvidenceFormat::Diff, EvidenceFormat::JUnit, EvidenceFormat::Coverage];
    const INSTRUCTIONS: &str = instructions!(
        "You tell a developer which tests to run first for a change. Every test still runs: never advise less.",
        "moreTests: those of the other tests (T1, T2, ...) that the change is likely to break, each with why. It may be empty."
    );

    fn detect(_: &str, text: &str) -> Option<EvidenceFormat> {
        match () {
            () if is_junit(text) => Some(EvidenceFormat::JUnit),
            () if is_coverage(text) => Some(EvidenceFormat::Coverage),
            () => is_diff(text).then_some(EvidenceFormat::Diff),
        }
    }

    fn analyse(material: &Material, notes: &mut Notes) -> Result<Self, Problem> {
        let files = diff::read(material, notes)?;
        let coverage = coverage::read(material, &Matcher::new(&files).with_old_paths(), notes)?;
        let mut catalogue = Catalogue::read(material, notes);
        let ties = ties::find(&files, coverage.as_ref(), &mut catalogue);
        let ranked = ranking::rank(&ties, &catalogue);
        let mandatory = material.asked.parameters.mandatory_tests.clone();
        let (known, unmatched, coverage) = (catalogue.tests.len(), &ties.unmatched, coverage.as_ref());
        Found { files: &files, coverage, ranked: &ranked, unmatched, known, mandatory: mandatory.len() }.write(notes);
        excerpt::show(&files, notes);

        let omitted = ranked.len().saturating_sub(MAX_TESTS - MOST_FROM_A_MODEL);
        let selection = TestSelection {
            mandatory,
            run_first: ranked.into_iter().take(MAX_TESTS - MOST_FROM_A_MODEL).map(|it| it.test).collect(),
            omitted_tests: (omitted > 0).then_some(omitted as i64),
            known_tests: known as i64,
            unmatched_files: unmatched.iter().take(MOST_UNMATCHED).map(|file| file.path.clone()).collect(),
        };
        Ok(Self { selection, offered: offered(&files, &catalogue, &ties) })
    }

    fn addition(&self) -> Vec<(String, String)> {
        let selected = self.selection.run_first.iter().take(MOST_TOLD);
        let selected = selected.map(|it| ("Run first".to_owned(), clip(&format!("{}: {}", it.name, it.detail), 160)));
        let offered = self.offered.iter().enumerate().map(|(at, it)| (offer_id(at), clip(&it.name, 120)));
        selected.chain(offered).collect()
    }

    fn fields(&self, _: usize) -> Vec<(String, Value)> {
        let ids = schema::one_of((0..self.offered.len()).map(offer_id));
        let added = schema::list(schema::object([("test", ids), ("why", schema::words(200))]), MOST_FROM_A_MODEL);
        Vec::from_iter((!self.offered.is_empty()).then(|| ("moreTests".to_owned(), added)))
    }

    fn objection(&self, said: &str) -> Option<&'static str> {
        objections::skips_tests(said).then_some("advises running fewer tests")
    }

    fn weigh(&mut self, fields: Value, checking: &mut Checking) -> Result<(), Problem> {
        let (said, mut taken): (Said, _) = (checking.read(fields)?, HashSet::new());
        for Added { test, why } in said.more_tests.into_iter().take(MOST_FROM_A_MODEL) {
            let mut offered = self.offered.iter().enumerate();
            match offered.find(|(at, it)| offer_id(*at).eq_ignore_ascii_case(&test) || it.name == test) {
                Some((at, offered)) if taken.insert(at) => {
                    let detail = checking.sentence(&why).unwrap_or_default();
                    let reasons = vec![TestReason::SuggestedByModel];
                    self.selection.run_first.push(SelectedTest { reasons, detail, ..offered.clone() });
                }
                Some(_) => {}
                None => {
                    checking.refuse(format!("It added \"{}\", which is no test that it was offered.", clip(&test, 80)))
                }
            }
        }
        Ok(())
    }

    fn record(&self, recommendation: &mut Recommendation) {
        recommendation.test_selection = Some(Box::new(self.selection.clone()));
    }
}

/// The suites that nothing ties, those first whose tests share the most words with the change.
fn offered(files: &[File], catalogue: &Catalogue, ties: &Ties) -> Vec<SelectedTest> {
    fn words(text: &str) -> impl Iterator<Item = String> {
        regex!("[A-Za-z][a-z]{3,}").find_iter(text).map(|word| word.as_str().to_lowercase())
    }
    let lines = files.iter().flat_map(|file| [&file.path].into_iter().chain(file.edited().map(|line| &line.text)));
    let changed: HashSet<_> = lines.take(5000).flat_map(|line| words(line)).collect();
    let shared = |test: &usize| words(&catalogue.tests[*test].name).filter(|word| changed.contains(word)).count();
    let mut offers = Vec::new();
    for (at, suite) in catalogue.suites.iter().enumerate().filter(|(at, _)| !ties.suites.contains_key(at)) {
        let untied: Vec<_> = suite.tests.iter().filter(|test| ties.is_free(**test)).collect();
        match (untied.iter().map(|test| shared(test)).max(), ranking::suite_entry(catalogue, at)) {
            (Some(most), Some(entry)) => offers.push((most, entry)),
            _ => offers.extend(untied.into_iter().map(|test| (shared(test), ranking::test_entry(catalogue, *test)))),
        }
    }
    offers.sort_by(|a, b| (Reverse(a.0), &a.1.name).cmp(&(Reverse(b.0), &b.1.name)));
    offers.into_iter().take(MOST_OFFERED).map(|(_, entry)| entry).collect()
}

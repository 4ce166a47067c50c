//! The parts of a change that a reviewer should look at first, by what the diff alone shows.

use std::collections::HashSet;

use forgeyard_advisor::study::{Notes, Point};
use forgeyard_domain::{
    section::review::{CommentBasis, DraftComment},
    text::listed,
};
use regex::regex;

use super::{MOST_NAMED, hazards::HAZARDS, paths, places};
use crate::{
    diff::{File, Mark, Status},
    excerpt,
    layout::Role,
    source::{declared_tests, inline_tests_from, is_code},
};

/// A smaller change is often a rename or a message.
const UNTESTED_LINES: usize = 10;

#[derive(Default)]
pub(super) struct Risks {
    /// Those that rank above every analyser's finding.
    pub(super) urgent: Vec<Point>,
    /// Particular lines.
    pub(super) lines: Vec<Point>,
    /// Whole files.
    pub(super) areas: Vec<Point>,
    pub(super) comments: Vec<DraftComment>,
}

fn point(kind: &'static str, title: &str, finding: String, next_step: &str) -> Point {
    Point { kind, title: title.to_owned(), finding, next_step: next_step.to_owned(), ..Point::default() }
}

/// `is_measured` says that coverage tells which added lines are tested.
pub(super) fn find(files: &[File], is_measured: bool, notes: &Notes) -> Risks {
    let mut risks = Risks::default();
    let moved = moved(files);
    for hazard in &HAZARDS {
        let spots = hazard.spots(files, &moved);
        let Some(first) = spots.first() else { continue };
        let finding = format!("At {}.", places(spots.iter(), MOST_NAMED + 2));
        let evidence = Vec::from_iter(first.excerpt(notes));
        let list = if hazard.kind == "AddedSecret" { &mut risks.urgent } else { &mut risks.lines };
        list.push(Point { evidence, ..point(hazard.kind, hazard.title, finding, hazard.next_step) });
        risks.comments.extend(spots.iter().map(|spot| spot.comment(CommentBasis::Risk, hazard.comment)));
    }
    risks.lines.extend(deleted_tests(files, notes));
    let untested = untested(files).filter(|_| !is_measured);
    risks
        .areas
        .extend([sensitive(files), migrations(files), untested, ci(files), dependencies(files)].into_iter().flatten());
    risks
}

/// The lines that are removed at least as often as they are added.
fn moved(files: &[File]) -> HashSet<&str> {
    let mut balance = std::collections::HashMap::<&str, i64>::new();
    for line in files.iter().flat_map(File::edited) {
        *balance.entry(line.text.trim()).or_default() += if line.mark == Mark::Added { 1 } else { -1 };
    }
    balance.into_iter().filter(|(_, balance)| *balance <= 0).map(|(text, _)| text).collect()
}

/// A test that is added anywhere under the same name has moved, and one whose file gains another may be renamed.
fn deleted_tests(files: &[File], notes: &Notes) -> Option<Point> {
    let files = || files.iter().filter(|file| file.role == Role::Test || file.path.ends_with(".rs"));
    let names = |mark| files().flat_map(move |file| declared_tests(file, mark)).map(|(name, _)| name);
    let (added, removed): (HashSet<_>, HashSet<_>) = (names(Mark::Added).collect(), names(Mark::Removed).collect());
    let mut lost = Vec::new();
    for file in files() {
        let mut gone = declared_tests(file, Mark::Removed);
        gone.retain(|(name, _)| !added.contains(name));
        let new = declared_tests(file, Mark::Added).iter().filter(|(name, _)| !removed.contains(name)).count();
        if gone.len() > new {
            lost.extend(gone.into_iter().map(|(name, line)| (file, name, line.old)));
        }
    }
    let (file, _, line) = lost.first()?;
    let names = listed(lost.iter().map(|(file, name, _)| format!("{name} ({})", file.path)), MOST_NAMED);
    let next = "Check that what was tested is gone too, or is tested elsewhere.";
    let evidence = Vec::from_iter(excerpt::before(notes, file, *line, *line));
    Some(Point {
        evidence,
        ..point("DeletedTest", "Tests are deleted", format!("No test is added under these names: {names}."), next)
    })
}

fn those(files: &[File], is: impl Fn(&File) -> bool) -> Option<String> {
    Some(paths(files.iter().filter(|file| is(file)))).filter(|paths| !paths.is_empty())
}

fn sensitive(files: &[File]) -> Option<Point> {
    let is_sensitive = |word: &str| {
        regex!(
            r"(?ix)^(o?auth[nz2]?|authenticat(e|ion|or)|authori[sz](e|er|ation)|login|oidc|saml|sso|jwt|csrf|rbac|acl|iam
            |permissions?|passwords?|credentials?|crypto(graphy)?|(en|de)crypt(ion)?|cipher|tls)$"
        )
        .is_match(word)
    };
    let files = those(files, |file| {
        let tests_from = inline_tests_from(file).unwrap_or(u32::MAX);
        let mut words = regex!("[A-Z]?[a-z0-9]+|[A-Z]+").find_iter(&file.path);
        let is_config = file.role == Role::Other && regex!(r"\.(ya?ml|tf|rego)$").is_match(&file.path);
        (file.role == Role::Source || is_config)
            && words.any(|word| is_sensitive(word.as_str()))
            && file.edited().any(|line| is_code(&line.text) && line.new < tests_from)
    })?;
    let finding = format!("By their paths, these deal with access or cryptography: {files}.");
    let next = "Ask someone who knows that code to review it, and check that refusals are tested.";
    Some(point("SensitiveArea", "Security-sensitive code changed", finding, next))
}

fn migrations(files: &[File]) -> Option<Point> {
    let added = those(files, |file| file.role == Role::Migration && file.status == Status::Added);
    let edited = those(files, |file| file.role == Role::Migration && file.status != Status::Added);
    let added = added.map(|files| format!("It adds {files}."));
    let edited = edited.map(|files| format!("It changes {files}, which databases may have applied already."));
    let finding = [edited, added].into_iter().flatten().reduce(|one, other| format!("{one} {other}"))?;
    let next = "Check that old and new code both work with the new schema, and how it is rolled back.";
    Some(point("Migration", "The database schema changes", finding, next))
}

fn untested(files: &[File]) -> Option<Point> {
    let is_test = |file: &File| {
        matches!(file.role, Role::Test | Role::Fixture)
            || inline_tests_from(file).is_some_and(|first| file.edited().any(|line| line.new >= first))
    };
    let removed: HashSet<_> = files.iter().flat_map(File::removed).map(|line| line.text.trim()).collect();
    let new_code = |file: &File| {
        let is_new =
            |text: &str| is_code(text) && text.contains(char::is_alphanumeric) && !removed.contains(text.trim());
        file.added().filter(|line| file.role == Role::Source && is_new(&line.text)).count()
    };
    let mut sources: Vec<_> = files.iter().map(|file| (new_code(file), file)).filter(|(lines, _)| *lines > 0).collect();
    sources.sort_by_key(|(lines, _)| std::cmp::Reverse(*lines));
    let lines: usize = sources.iter().map(|(lines, _)| lines).sum();
    let finding = format!("It has {lines} new lines of code, in {}.", paths(sources.iter().map(|(_, file)| *file)));
    let next = "Ask which tests show that it works, or add coverage to this review.";
    (lines >= UNTESTED_LINES && !files.iter().any(is_test))
        .then(|| point("NoTestChange", "Code changed, and no test did", finding, next))
}

fn ci(files: &[File]) -> Option<Point> {
    let finding = format!("The change touches {}.", those(files, |file| file.role == Role::Ci)?);
    let next = "Check that no required check or reviewer is lost, and what can now read secrets.";
    Some(point("CiChange", "What checks this repository changed", finding, next))
}

fn dependencies(files: &[File]) -> Option<Point> {
    let finding = format!("The change touches {}.", those(files, |file| file.role == Role::Dependencies)?);
    let next = "Check where each new or updated package comes from, and its licence and advisories.";
    Some(point("DependencyChange", "Dependency files changed", finding, next))
}

//! The results of SARIF 2.1 reports, with their rules' defaults and their paths resolved.

mod format;

use std::collections::HashMap;

use forgeyard_advisor::study::{Document, Notes};
use forgeyard_domain::{
    reason::Problem,
    text::{clip, one_line},
};
use percent_encoding::percent_decode_str;
use regex::{Captures, regex};

use self::format::{Component, Log, Outcome, PhysicalLocation, Properties, Rule, Run};
use crate::paths::Reported;

const MAX_MESSAGE_BYTES: usize = 400;
const MAX_URI_BYTES: usize = 1024;
/// A base may rest on another, and in a broken report on itself.
const MOST_BASES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Baseline {
    New,
    Unknown,
    Unchanged,
}

#[derive(Debug)]
pub(crate) struct Finding {
    /// The tool's name, and then the rule's id.
    pub(crate) rule: String,
    pub(crate) level: &'static str,
    /// Its security-severity, in tenths.
    pub(crate) severity: Option<u8>,
    pub(crate) message: String,
    pub(crate) places: Vec<Place>,
    pub(crate) baseline: Baseline,
    pub(crate) is_suppressed: bool,
}

#[derive(Debug)]
pub(crate) struct Place {
    pub(crate) file: Reported,
    /// The first and the last.
    pub(crate) lines: Option<(u32, u32)>,
}

#[derive(Default)]
pub(crate) struct Report {
    /// Those that ran to the end.
    pub(crate) tools: Vec<String>,
    pub(crate) findings: Vec<Finding>,
}

pub(crate) fn is_sarif(text: &str) -> bool {
    text.trim_start().starts_with('{')
        && (text.contains("\"runs\"") && regex!(r#""driver"|"version"\s*:\s*"[12]\.\d\.\d"#).is_match(text)
            || regex!(r#""\$schema"\s*:\s*"[^"]*sarif"#).is_match(text))
}

pub(crate) fn read(document: &Document, notes: &mut Notes) -> Result<Report, Problem> {
    let old = || document.unusable("is not SARIF 2.1. Have the tool write that version");
    let log: Log = serde_json::from_str(document.text()).map_err(|error| {
        match regex!(r#""version"\s*:\s*"1\.0\.0""#).is_match(document.text()) && error.is_data() {
            true => old(),
            false => document.unusable(format!("is not valid SARIF: {}", clip(&error.to_string(), 200))),
        }
    })?;
    if log.version.as_ref().is_some_and(|version| !version.starts_with("2.1")) {
        return Err(old());
    }
    let (runs, mut report) = (log.runs.unwrap_or_default(), Report::default());
    if runs.is_empty() {
        notes.lacks(document.source(), "It holds no run of any tool.");
    }
    for run in &runs {
        let reader = Reader::of(run);
        let has_failed = run.invocations.iter().flatten().any(|it| it.execution_successful == Some(false));
        if has_failed || run.results.is_none() {
            notes.lacks(document.source(), &format!("{} did not finish, so findings may be missing.", reader.tool));
        } else {
            report.tools.push(reader.tool.clone());
        }
        report.findings.extend(run.results.iter().flatten().filter_map(|outcome| reader.finding(outcome)));
    }
    Ok(report)
}

struct Reader<'a> {
    run: &'a Run,
    tool: String,
    rules: HashMap<&'a str, &'a Rule>,
    /// The levels that this run gave to rules.
    levels: HashMap<&'a str, &'a str>,
}

fn nth<T>(items: &Option<Vec<T>>, index: Option<i64>) -> Option<&T> {
    items.as_ref()?.get(usize::try_from(index?).ok()?)
}

impl<'a> Reader<'a> {
    fn of(run: &'a Run) -> Self {
        let driver = &run.tool.driver;
        let components = run.tool.extensions.iter().flatten().chain([driver]);
        let rules = components.flat_map(|it| it.rules.iter().flatten());
        let overrides =
            run.invocations.iter().flatten().flat_map(|it| it.rule_configuration_overrides.iter().flatten());
        let levels = overrides.filter_map(|it| {
            let id = it.descriptor.id.as_deref().or_else(|| nth(&driver.rules, it.descriptor.index)?.id.as_deref());
            id.zip(it.configuration.level.as_deref())
        });
        Self {
            run,
            tool: one_line(driver.name.as_deref().unwrap_or("A tool"), 60),
            rules: rules.filter_map(|rule| Some((rule.id.as_deref()?, rule))).collect(),
            levels: levels.collect(),
        }
    }

    /// `None` for a check that passed, and for a result that is gone since the baseline.
    fn finding(&self, outcome: &Outcome) -> Option<Finding> {
        let baseline = match outcome.baseline_state.as_deref() {
            Some("absent") => return None,
            Some("new") => Baseline::New,
            Some("unchanged") => Baseline::Unchanged,
            _ => Baseline::Unknown,
        };
        let reference = outcome.rule.as_ref();
        let extension = reference.and_then(|it| nth(&self.run.tool.extensions, it.tool_component.as_ref()?.index));
        let component = extension.unwrap_or(&self.run.tool.driver);
        let id = outcome.rule_id.as_deref().or_else(|| reference?.id.as_deref());
        let indexed = nth(&component.rules, reference.and_then(|it| it.index).or(outcome.rule_index));
        // Merging reports leaves indexes that point at other rules.
        let rule =
            id.and_then(|id| self.rules.get(id).copied()).filter(|_| indexed.is_none_or(|it| it.id.as_deref() != id));
        let rule = rule.or(indexed);
        let id = id.or_else(|| rule?.id.as_deref());
        let configured =
            || self.levels.get(id?).copied().or_else(|| rule?.default_configuration.as_ref()?.level.as_deref());
        let level = match outcome.kind.as_deref() {
            Some("pass" | "notApplicable" | "informational") => return None,
            Some("review" | "open") => outcome.level.as_deref().or(Some("none")),
            _ => outcome.level.as_deref().or_else(configured),
        };
        let level =
            ["error", "note", "none"].into_iter().find(|it| level.is_some_and(|level| it.eq_ignore_ascii_case(level)));
        let places = outcome.locations.iter().flatten().filter_map(|it| self.place(it.physical_location.as_ref()?));
        let is_accepted = |status: Option<&str>| matches!(status, None | Some("accepted"));
        Some(Finding {
            rule: format!("{} {}", self.tool, one_line(&clip(id.unwrap_or_default(), 200), 200)).trim_end().to_owned(),
            level: level.unwrap_or("warning"),
            severity: severity(&outcome.properties).or_else(|| severity(&rule?.properties)),
            message: message(outcome, rule, component).unwrap_or_else(|| "The tool gives no message.".to_owned()),
            places: places.collect(),
            baseline,
            is_suppressed: outcome.suppressions.iter().flatten().any(|it| is_accepted(it.status.as_deref())),
        })
    }

    fn place(&self, location: &PhysicalLocation) -> Option<Place> {
        let own = location.artifact_location.as_ref()?;
        let artifact = if own.uri.is_some() { own } else { nth(&self.run.artifacts, own.index)?.location.as_ref()? };
        let decoded = |uri: &str| percent_decode_str(&clip(uri, MAX_URI_BYTES)).decode_utf8_lossy().into_owned();
        let base = |id: &Option<String>| self.run.original_uri_base_ids.as_ref()?.get(id.as_ref()?);
        let bases = std::iter::successors(base(&artifact.uri_base_id), |inner| base(&inner.uri_base_id));
        let mut folders: Vec<_> = bases.take(MOST_BASES).filter_map(|it| it.uri.as_deref()).map(decoded).collect();
        folders.reverse();
        let bases = Vec::from_iter(Some(folders.join("/")).filter(|base| !base.is_empty()));
        let lines = location.region.as_ref().and_then(|region| {
            let line = |number: Option<i64>| u32::try_from(number?).ok().filter(|line| *line > 0);
            line(region.start_line).map(|first| (first, line(region.end_line).unwrap_or(first).max(first)))
        });
        Some(Place { file: Reported { path: decoded(artifact.uri.as_ref()?), bases }, lines })
    }
}

fn severity(properties: &Option<Properties>) -> Option<u8> {
    let given = properties.as_ref()?.security_severity.as_ref()?;
    let score = given.as_f64().or_else(|| given.as_str()?.trim().parse().ok())?;
    (0.1..=10.0).contains(&score).then(|| (score * 10.0).round() as u8)
}

fn message(outcome: &Outcome, rule: Option<&Rule>, component: &Component) -> Option<String> {
    let own = outcome.message.as_ref();
    let by_id = || {
        let id = own?.id.as_ref()?;
        let strings = [rule.and_then(|rule| rule.message_strings.as_ref()), component.global_message_strings.as_ref()];
        strings.into_iter().flatten().find_map(|strings| strings.get(id))
    };
    let mut given = [own, by_id(), rule.and_then(|rule| rule.short_description.as_ref())].into_iter().flatten();
    let text = clip(given.find_map(|it| it.text.as_ref().or(it.markdown.as_ref()))?, 2 * MAX_MESSAGE_BYTES);
    let text = match own.and_then(|own| own.arguments.as_ref()) {
        None => text.as_str().into(),
        Some(arguments) => regex!(r"\{\{|\}\}|\{([0-9]{1,3})\}").replace_all(&text, |found: &Captures| {
            let Some(index) = found.get(1) else { return found[0][..1].to_owned() };
            let argument = index.as_str().parse().ok().and_then(|index: usize| arguments.get(index));
            argument.map_or_else(|| found[0].to_owned(), |argument| clip(argument, MAX_MESSAGE_BYTES))
        }),
    };
    // A link to another place of the same result means nothing outside a viewer.
    Some(one_line(&regex!(r"\[([^\[\]]+)\]\([0-9]+\)").replace_all(&text, "$1"), MAX_MESSAGE_BYTES))
}

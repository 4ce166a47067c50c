//! Printing an answer, for people and for programs.

mod markdown;
mod terminal;

use std::io::{self, Write};

use forgeyard_crds::Attempt;
use forgeyard_domain::{
    budget::Usage,
    digest::Digest,
    reason::Reason,
    recommendation::{Cause, Citation, Failure, GeneratedBy, Recommendation},
    step::{Context, Missing},
    text::counted,
};
use forgeyard_evidence::{Bundle, Chunk};
use serde::Serialize;

use crate::error::CliError;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Markdown,
    Json,
    Yaml,
    Ron,
}

#[derive(Serialize)]
pub(crate) struct Answer {
    pub(crate) recommendation: Recommendation,
    /// The AiTask's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) task: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) context: Option<Context>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) usage: Option<Usage>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) attempts: Vec<Attempt>,
}

/// What a model would be shown.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Preview {
    id: Digest,
    redactions: i64,
    chunks: Vec<Chunk>,
    lines_shown: i64,
    lines_total: i64,
    missing: Vec<Missing>,
}

/// A result that has forms for people, beside those for programs.
pub(crate) trait Printed: Serialize {
    fn terminal(&self) -> String;
    fn markdown(&self) -> String;
}

impl Printed for Answer {
    fn terminal(&self) -> String {
        terminal::render(self)
    }

    fn markdown(&self) -> String {
        markdown::render(self)
    }
}

impl Printed for Preview {
    fn terminal(&self) -> String {
        terminal::preview(self)
    }

    fn markdown(&self) -> String {
        markdown::preview(self)
    }
}

pub(crate) fn print(result: &impl Printed, format: Format) -> Result<(), CliError> {
    let text = match format {
        Format::Text => result.terminal(),
        Format::Markdown => result.markdown(),
        Format::Json => serde_json::to_string_pretty(result).map_err(io::Error::other)?,
        Format::Yaml => serde_yaml::to_string(result).map_err(io::Error::other)?,
        Format::Ron => ron::ser::to_string_pretty(result, ron::ser::PrettyConfig::new()).map_err(io::Error::other)?,
    };
    Ok(writeln!(anstream::stdout(), "{}", text.trim_end())?)
}

impl Preview {
    pub(crate) fn of(bundle: Bundle) -> Self {
        Self {
            id: bundle.digest(),
            redactions: bundle.redactions,
            lines_shown: bundle.chunks.iter().map(Chunk::lines).sum(),
            lines_total: bundle.lines_total,
            chunks: bundle.chunks,
            missing: bundle.missing,
        }
    }

    fn citations(&self) -> impl Iterator<Item = Citation> {
        self.chunks.iter().map(|chunk| Citation {
            source: chunk.source.to_string(),
            first_line: chunk.first_line,
            last_line: chunk.last_line,
            excerpt: Some(chunk.text.to_string()),
        })
    }

    fn caveats(&self) -> impl Iterator<Item = String> {
        self.missing.iter().map(incomplete)
    }

    fn footer(&self) -> String {
        let (lines, secrets) = (counted(self.lines_total, "line"), counted(self.redactions, "secret"));
        format!("{} of {lines} shown · {secrets} masked", self.lines_shown)
    }
}

/// What both forms for people say. It is plain text, which each makes safe in its own way.
impl Answer {
    fn author(&self) -> String {
        let Recommendation { generated_by, confidence, provenance, .. } = &self.recommendation;
        let confidence = confidence.to_string().to_lowercase();
        match generated_by {
            GeneratedBy::Rules => format!("Rules output, no model. Confidence: {confidence}."),
            GeneratedBy::Model => {
                let model = provenance.model.as_ref().unwrap_or(&provenance.provider);
                format!("Model output from {model}; check it against the lines below. Confidence: {confidence}.")
            }
        }
    }

    fn cited_by<'a>(&'a self, failure: &'a Failure) -> impl Iterator<Item = &'a Citation> {
        failure
            .evidence
            .iter()
            .filter_map(|position| self.recommendation.evidence.get(usize::try_from(*position).ok()?))
    }

    fn other_citations(&self) -> Vec<&Citation> {
        let Recommendation { evidence, failures, .. } = &self.recommendation;
        let is_shown = |position: &i32| failures.iter().any(|failure| failure.evidence.contains(position));
        (0..).zip(evidence).filter(|(position, _)| !is_shown(position)).map(|(_, citation)| citation).collect()
    }

    /// Without what would only repeat the summary or the heading.
    fn explanation<'a>(&self, failure: &'a Failure) -> Option<&'a str> {
        let named =
            failure.test.as_ref().and_then(|test| failure.explanation.strip_prefix(&format!("Test {test} failed: ")));
        (failure.explanation != self.recommendation.summary).then(|| named.unwrap_or(&failure.explanation))
    }

    fn caveats(&self) -> Vec<String> {
        let unsupported =
            self.recommendation.unsupported.iter().map(|claim| format!("Not supported by the evidence: {claim}"));
        let missing = self.context.iter().flat_map(|context| &context.missing);
        let failed = self.attempts.iter().filter(|attempt| attempt.outcome != Reason::Succeeded);
        let omitted = self.recommendation.omitted_failures;
        let omitted = omitted.map(|count| format!("Not listed: at least {}.", counted(count, "more failure")));
        omitted
            .into_iter()
            .chain(unsupported)
            .chain(missing.map(incomplete))
            .chain(failed.map(|attempt| {
                format!("{} gave no answer ({}): {}", attempt.provider, attempt.outcome, attempt.message)
            }))
            .collect()
    }

    fn footer(&self) -> String {
        let mut parts = Vec::from_iter(self.recommendation.tests.map(|tests| tests.to_string()));
        if let Some(context) = &self.context {
            parts.push(format!("{} read", counted(context.lines_total, "line")));
            let by_model = self.recommendation.generated_by == GeneratedBy::Model;
            parts.extend(context.lines_shown.filter(|_| by_model).map(|lines| format!("{lines} shown to the model")));
            parts.extend((context.redactions > 0).then(|| format!("{} masked", counted(context.redactions, "secret"))));
        }
        if let Some(usage) = self.usage.filter(|usage| *usage != Usage::default()) {
            parts.push(counted(usage.input_tokens + usage.output_tokens, "token"));
            parts.extend((usage.cost != Default::default()).then(|| format!("cost {}", usage.cost)));
        }
        parts.extend(self.task.as_ref().map(|task| format!("aitask/{task}")));
        parts.join(" · ")
    }
}

fn incomplete(missing: &Missing) -> String {
    format!("{}: {}", missing.source, missing.reason)
}

fn headline(failure: &Failure) -> String {
    let kind = match failure.cause {
        Cause::Code => "Code error",
        Cause::Test => "Test failure",
        Cause::Lint => "Lint failure",
        Cause::Dependency => "Dependency problem",
        Cause::Network => "Network problem",
        Cause::Permission => "Permission problem",
        Cause::Resources => "Out of resources",
        Cause::Timeout => "Timeout",
        Cause::Config => "Configuration problem",
        Cause::Unknown => "Failure",
    };
    failure.test.as_ref().map_or_else(|| kind.to_owned(), |test| format!("{kind}: {test}"))
}

fn facts(failure: &Failure) -> String {
    let place =
        failure.file.as_ref().map(|file| failure.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")));
    let step =
        [&failure.job, &failure.step].into_iter().flatten().cloned().reduce(|job, step| format!("{job} › {step}"));
    let repeats = (!failure.also_in.is_empty()).then(|| format!("seen {} times", failure.also_in.len() + 1));
    let facts = [place, step, failure.exit_code.map(|code| format!("exit code {code}")), repeats];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn numbered(citation: &Citation) -> impl Iterator<Item = String> {
    let width = citation.last_line.to_string().len();
    let lines = citation.excerpt.iter().flat_map(|excerpt| excerpt.split('\n'));
    (citation.first_line..)
        .zip(lines)
        .map(move |(number, line)| format!("{number:>width$} │ {line}").trim_end().to_owned())
}

#[cfg(test)]
mod tests;

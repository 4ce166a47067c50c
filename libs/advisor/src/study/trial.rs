//! Running a study from files to recommendation in one call, for tests and evaluations. It takes the path that a task takes.

use forgeyard_domain::{
    digest::Digest, format::EvidenceFormat, model::Prompt, reason::Problem, recommendation::Recommendation,
};
use forgeyard_evidence::{Log, Redacted, Redactor};
use serde_json::Value;

use super::{Analysis, Asked, Kind, Reading, Study, unusable};
use crate::{
    Advice, Brief, MAX_PROMPT_BYTES, Origin, Shown,
    prompt::{Fitted, fit},
};

pub struct Trial {
    kind: Kind,
    pub analysis: Analysis,
    question: Option<Redacted>,
}

impl Trial {
    /// Each file is a name and a text. A name such as `Template=build.yaml` states the format.
    pub fn of<S: Study>(files: &[(&str, &str)], asked: Asked) -> Result<Self, Problem> {
        let (kind, redactor) = (Kind::of::<S>(), Redactor::default());
        let mut reading = Reading::new(kind, &redactor);
        for (name, text) in files {
            let stated = name
                .split_once('=')
                .and_then(|(format, name)| Some((serde_json::from_value::<EvidenceFormat>(format.into()).ok()?, name)));
            let source = stated.map_or(*name, |(_, name)| name).to_owned();
            let log = Log { source, bytes: text.as_bytes().to_vec(), ..Log::default() };
            reading.add(log, stated.map(|(format, _)| format))?;
        }
        let question = asked.question.as_deref().map(Redacted::new);
        let stored = reading.finish(asked)?.to_json();
        let analysis = serde_json::from_str(&stored).map_err(|error| unusable(error.to_string()))?;
        Ok(Self { kind, analysis, question })
    }

    pub fn by_rules(&self) -> Result<Recommendation, Problem> {
        Ok(recorded(self.kind.open(&self.analysis)?.by_rules()))
    }

    /// What a model with a large window is sent.
    pub fn prompt(&self) -> Result<Prompt, Problem> {
        Ok(self.fitted()?.prompt)
    }

    /// What comes of it if that model gives this answer.
    pub fn answered(&self, answer: &Value) -> Result<Recommendation, Problem> {
        let shown = Shown { bundle: &self.analysis.bundle, fitted: &self.fitted()?, question: self.question.as_ref() };
        self.kind.open(&self.analysis)?.check(&shown, &answer.to_string()).map(recorded)
    }

    fn fitted(&self) -> Result<Fitted, Problem> {
        fit(&self.kind.open(&self.analysis)?, &self.analysis.bundle, self.question.as_ref(), MAX_PROMPT_BYTES)
            .ok_or_else(|| unusable("Not even the smallest prompt fits."))
    }
}

/// As a recommendation that nobody gave.
pub fn recorded(advice: Advice) -> Recommendation {
    advice.record(Origin {
        id: String::new(),
        now: Default::default(),
        bundle: Digest::of(""),
        question: None,
        provider: "trial".to_owned(),
        model: None,
        model_version: None,
        sampling: None,
    })
}

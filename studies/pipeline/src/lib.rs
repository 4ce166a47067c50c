//! PipelineOptimization: what makes a pipeline slow, from its definition and its timings, with a guarded draft patch.

mod advice;
mod choice;
mod definition;
mod draft;
mod facts;
mod graph;
mod times;
mod waits;

use forgeyard_advisor::{
    instructions,
    study::{Checking, Material, Notes, Study, schema},
};
use forgeyard_domain::{
    digest::Digest,
    format::EvidenceFormat,
    reason::Problem,
    recommendation::{ActionType, Category, Confidence, Recommendation, SuggestedAction},
    section::pipeline::PipelineFacts,
    text::listed,
};
use forgeyard_workflows::timings;
use regex::regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::{
    advice::{Advice, Case},
    choice::Choice,
    draft::{Draft, MOST_REPLACEMENTS, Replacement},
};

/// Definitions are stored with the task only so that a model's edits can be checked.
const MOST_STORED_BYTES: usize = 128 << 10;
/// With fewer, one slow run moves a median.
const ENOUGH_RUNS: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PipelineOptimization {
    facts: PipelineFacts,
    diff: Option<String>,
    /// Kept only if something is left that a model may edit.
    open: Option<Draft>,
}

#[derive(Deserialize)]
struct Offered {
    #[serde(default)]
    edits: Vec<Replacement>,
}

impl Study for PipelineOptimization {
    const CATEGORY: Category = Category::Performance;
    const FORMATS: &[EvidenceFormat] = &[EvidenceFormat::Pipeline, EvidenceFormat::Timings];
    const INSTRUCTIONS: &str = instructions!(
        "You advise an engineer on making a CI pipeline faster. Every saving is an estimate.",
        "edits: only if a line begins with Edits, and usually none. Each has search, a text that is in the \
         definition exactly once, and replace, what to put there."
    );

    fn detect(name: &str, text: &str) -> Option<EvidenceFormat> {
        match timings::is_timings(text) {
            true => Some(EvidenceFormat::Timings),
            false => forgeyard_workflows::system(name, text).map(|_| EvidenceFormat::Pipeline),
        }
    }

    fn analyse(material: &Material, notes: &mut Notes) -> Result<Self, Problem> {
        let how = "Give a GitHub workflow, a .gitlab-ci.yml, or a Tekton Pipeline or PipelineRun.";
        let documents = material.needed(EvidenceFormat::Pipeline, how)?;
        let files: Vec<_> = documents.iter().map(|it| (it.path(), it.text())).collect();
        let timed: Vec<_> = material.all(EvidenceFormat::Timings).collect();
        let runs = timings::read_all(timed.iter().map(|it| it.text())).map_err(|(at, why)| timed[at].unusable(why))?;
        let Choice { pipeline, times, among } = choice::choose(&documents, &files, &runs, notes)?;
        if let Some(first) = timed.first().filter(|_| runs.is_empty()) {
            notes.lacks(first.source(), "It has no job that started and ran to an end.");
        }
        let required = &material.asked.parameters.required_checks;
        let case = Case { pipeline: &pipeline, times: &times, documents: &documents, files: &files, required };
        let mut study = Self { facts: facts::facts(&case), diff: None, open: None };
        let unknown = listed(required.iter().filter(|check| pipeline.job_of_check(check).is_none()), 4);
        if !unknown.is_empty() {
            notes.lacks(&study.facts.source, &format!("None of its jobs is the required check {unknown}."));
        }
        let mut all = advice::advise(&case);
        if let Some(draft) = Draft::of(&pipeline, &files, required) {
            study.draft(draft, &mut all);
        }
        let confidence = if times.runs >= ENOUGH_RUNS { Confidence::High } else { Confidence::Medium };
        notes.conclude(facts::summary(&case, &study.facts, among, all.len()), confidence);
        all.into_iter().for_each(|advice| notes.suggest(advice.point));
        Ok(study)
    }

    fn addition(&self) -> Vec<(String, String)> {
        let path = ("Critical path".to_owned(), self.facts.critical_path.join(", then "));
        let edits = "Edits may only fix a cache key that never hits, or take out a wait that a suggestion names.";
        self.open.iter().map(|_| (edits.to_owned(), String::new())).chain([path]).collect()
    }

    fn fields(&self, _: usize) -> Vec<(String, Value)> {
        let edit = schema::object([("search", schema::words(200)), ("replace", schema::words(300))]);
        Vec::from_iter(self.open.as_ref().map(|_| ("edits".to_owned(), schema::list(edit, MOST_REPLACEMENTS))))
    }

    fn objection(&self, said: &str) -> Option<&'static str> {
        let weakens = regex!(
            r"(?ix) \b(remov|delet|dropp?|disabl|skipp?|bypass)(e|ing)?\ (the\ |all\ |any\ |your\ )?
            (required\ (checks?|jobs?|tests?)|tests|branch\ protection)\b([^-]|$) | continue-on-error | allow_failure"
        );
        let promises = regex!(r"(?i)\b(guarantee[sd]?|(patch|draft) (was|has been|is) (applied|tested|merged))\b");
        match () {
            () if weakens.is_match(said) => Some("would weaken a check"),
            () if promises.is_match(said) => Some("promises more than an estimate or a draft can"),
            () => None,
        }
    }

    fn weigh(&mut self, fields: Value, checking: &mut Checking) -> Result<(), Problem> {
        let Offered { mut edits } = checking.read(fields)?;
        edits.retain(|edit| edit.search != edit.replace);
        let Some(draft) = self.open.as_mut().filter(|_| !edits.is_empty()) else { return Ok(()) };
        match draft.replace(&edits) {
            Ok(diff) => self.diff = Some(diff).filter(|diff| !diff.is_empty()),
            Err(why) => {
                checking.refuse("Its edits to the definition failed a check.");
                let why = forgeyard_evidence::Redactor::default().line(&why).to_string();
                self.withhold(&format!("The model's draft is withheld, because it {why}."));
            }
        }
        Ok(())
    }

    fn record(&self, recommendation: &mut Recommendation) {
        let mut facts = self.facts.clone();
        match self.diff.clone() {
            Some(diff) if draft::is_masked(&diff) => {
                facts.draft_withheld = Some("The draft is withheld, because it holds a masked secret.".to_owned());
            }
            Some(diff) => recommendation.actions.push(SuggestedAction {
                type_: ActionType::DraftPipelinePatch,
                source: facts.source.clone(),
                digest: Digest::of(&diff),
                diff: Some(diff),
            }),
            None => {}
        }
        recommendation.pipeline = Some(Box::new(facts));
    }
}

impl PipelineOptimization {
    /// Adds each suggestion's edits in turn, so that one that fails the guard does not take the others with it.
    fn draft(&mut self, mut draft: Draft, all: &mut [Advice]) {
        let mut passed = Vec::new();
        for Advice { point, edits, .. } in all.iter_mut().filter(|advice| !advice.edits.is_empty()) {
            let tried = [&passed[..], edits].concat();
            match draft.edit(&tried) {
                Ok(diff) => {
                    (self.diff, passed) = (Some(diff), tried);
                    point.next_step += " The draft has an edit for this.";
                }
                Err(why) => self.withhold(&format!("The edit for \"{}\" is withheld, because it {why}.", point.title)),
            }
        }
        let is_left = |it: &Advice| it.edits.is_empty() && matches!(it.point.kind, "ColdCache" | "NeedlessWait");
        self.open = (all.iter().any(is_left) && draft.bytes() <= MOST_STORED_BYTES).then_some(draft);
    }

    fn withhold(&mut self, why: &str) {
        let earlier = self.facts.draft_withheld.take().map(|earlier| earlier + " ");
        self.facts.draft_withheld = Some(earlier.unwrap_or_default() + why);
    }
}

//! RunbookAssistance: code finds the runbook that fits and copies its steps. A model only chooses and orders them.

mod guard;
mod library;
mod markdown;
mod objects;
mod search;
mod situation;
mod terms;
mod timeline;

use forgeyard_advisor::{
    instructions,
    study::{Checking, Material, Notes, Study, schema, unusable},
};
use forgeyard_domain::{
    format::EvidenceFormat,
    reason::Problem,
    recommendation::{Category, Confidence, MAX_LISTED, Recommendation},
    section::runbook::{MAX_STEPS, Moment, RunbookFacts},
    text::{clip, counted, listed},
};
use regex::regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::{
    library::{Candidate, Retrieved, retrieve},
    situation::{Situation, situation},
};
use crate::{history, saved::has_key, words::is_in};

const MOST_CHOSEN: usize = 6;
const MOMENTS_SHOWN: usize = 8;
const HEADINGS_SHOWN: usize = 12;
const NOT_CHOSEN: &str = "A sentence was left out because it holds a command that the chosen steps do not give.";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunbookAssistance {
    /// Empty if no runbook really matches.
    candidates: Vec<Candidate>,
    /// Positions in `candidates`.
    steps: Vec<usize>,
    /// Whether a model chose them.
    is_chosen: bool,
    timeline: Vec<Moment>,
    omitted: usize,
    /// The sentence of the summary that names the runbook.
    verdict: String,
    /// Code's own.
    summary: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Chosen {
    #[serde(default)]
    steps: Vec<String>,
}

impl Study for RunbookAssistance {
    const CATEGORY: Category = Category::Operations;
    const FORMATS: &[EvidenceFormat] =
        &[EvidenceFormat::Runbook, EvidenceFormat::Objects, EvidenceFormat::History, EvidenceFormat::Log];
    const INSTRUCTIONS: &str = instructions!(
        "You help the engineer on call. The excerpts are from runbooks. Say what is wrong and which runbook fits. \
         Write no command and no step of your own: code quotes the steps.",
        "steps: the ids of the excerpts whose steps fit this trouble, in the order in which to follow them."
    );

    fn detect(name: &str, text: &str) -> Option<EvidenceFormat> {
        let ending = name.rsplit_once('.').map(|(_, ending)| ending.to_lowercase()).unwrap_or_default();
        let start = text
            .split(['\r', '\n'])
            .map(str::trim)
            .find(|line| !line.is_empty() && !line.starts_with('#') && *line != "---");
        let is_data = start.is_some_and(|line| {
            regex!(r#"^(?:[{\[]|(?:- )?"?(?:apiVersion|kind|items|metadata|spec|recommendation)"?:)"#).is_match(line)
        });
        // A log has lines that begin with # too, but seldom with an empty line before, or as its very first.
        let headings = regex!(r"(?:\A\s*|\n[ \t\r]*\n)(?:#{1,6} \S|[^\n]+\n(?:===+|---+)[ \t\r]*\n)").find_iter(text);
        let is_marked = regex!(r"(?m)\A\s*# .*\n[ \t\r]*\n|^(?:#{2,6} |```|1\. )").is_match(text);
        match () {
            () if is_in("md markdown mdx", &ending) => Some(EvidenceFormat::Runbook),
            () if is_data && history::is_history(text) => Some(EvidenceFormat::History),
            () if is_data && has_key(text, "apiVersion") && has_key(text, "kind") => Some(EvidenceFormat::Objects),
            () if is_in("yaml yml json csv xml diff patch sarif groovy info lcov", &ending) => None,
            () if ending != "log" && is_marked && headings.take(1).count() > 0 => Some(EvidenceFormat::Runbook),
            () => Some(EvidenceFormat::Log),
        }
    }

    fn analyse(material: &Material, notes: &mut Notes) -> Result<Self, Problem> {
        let has_question = material.asked.question.as_ref().is_some_and(|question| !question.trim().is_empty());
        if !has_question && material.documents.iter().all(|it| it.format == EvidenceFormat::Runbook) {
            return Err(unusable("Say what is wrong: ask a question, or give a Kubernetes object or a log."));
        }
        let Situation { timeline, clues, shown } = situation(material, notes)?;
        let Retrieved { topics, candidates, steps, matched, is_named, rivals } = retrieve(material, &clues, notes);
        let (verdict, confidence) = match candidates.first() {
            None if topics == 0 => ("No runbook was given, so there are no steps.".to_owned(), Confidence::Low),
            None if clues.is_empty() => (
                "Nothing that was read shows trouble to find a runbook by. Ask a question.".to_owned(),
                Confidence::Low,
            ),
            None => {
                let searched = counted(topics as i64, "topic");
                (format!("No runbook matches ({searched} searched), so there are no steps."), Confidence::Low)
            }
            Some(best) => {
                notes.retrieved_for(clues.iter().map(|clue| &*clue.words).collect::<Vec<_>>().join(". "));
                let words = listed(matched.iter().take(5).map(|word| format!("\"{word}\"")), 5);
                let mut verdict = format!("{} fits best, by {words}.", best.title);
                if !rivals.is_empty() {
                    verdict += &format!(" See also {}.", listed(&rivals, 2));
                }
                (verdict, if is_named && rivals.is_empty() { Confidence::High } else { Confidence::Medium })
            }
        };
        let sentences = [Some(verdict.clone()), shown, timeline.coincidence];
        let summary = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
        notes.conclude(summary.clone(), confidence);
        let (omitted, timeline) = (timeline.omitted, timeline.moments);
        Ok(Self { candidates, steps: (0..steps).collect(), is_chosen: false, timeline, omitted, verdict, summary })
    }

    fn addition(&self) -> Vec<(String, String)> {
        let moment = |Moment { time, object, what, .. }: &Moment| {
            ("Timeline".to_owned(), clip(&format!("{} {object}: {what}", time.strftime("%F %T")), 220))
        };
        let latest = self.timeline.iter().skip(self.timeline.len().saturating_sub(MOMENTS_SHOWN));
        // An excerpt headed Mitigation does not say of what, in a file with many troubles.
        let is_unnamed = |it: &&Candidate| !it.step.source.contains(&it.title);
        let heading = |it: &Candidate| {
            ("Heading".to_owned(), format!("{}:{} is {}", it.step.source, it.step.line, it.step.section))
        };
        latest.map(moment).chain(self.candidates.iter().filter(is_unnamed).take(HEADINGS_SHOWN).map(heading)).collect()
    }

    fn fields(&self, excerpts: usize) -> Vec<(String, Value)> {
        let steps = || ("steps".to_owned(), schema::list(schema::excerpt(excerpts), MOST_CHOSEN));
        Vec::from_iter((!self.candidates.is_empty()).then(steps))
    }

    fn objection(&self, said: &str) -> Option<&'static str> {
        if self.candidates.is_empty() {
            return Some("has no runbook to rest on");
        }
        guard::objection(said, &self.quotes())
    }

    fn weigh(&mut self, fields: Value, checking: &mut Checking) -> Result<(), Problem> {
        let mut chosen = Vec::new();
        for id in checking.read::<Chosen>(fields)?.steps.iter().take(MOST_CHOSEN) {
            let Some(excerpt) = checking.excerpt(id) else { continue };
            let is_it = |it: &&Candidate| it.step.source == *excerpt.source && it.excerpt_line == excerpt.first_line;
            let Some(section) = self.candidates.iter().find(is_it).map(|it| it.section) else { continue };
            // What is under one heading stays whole and in its order, so that no warning is parted from its step.
            let whole: Vec<_> =
                (0..self.candidates.len()).filter(|at| self.candidates[*at].section == section).collect();
            if !chosen.contains(&section) && chosen.len() + whole.len() <= MAX_STEPS {
                chosen.extend(whole);
            }
        }
        if !chosen.is_empty() {
            (self.steps, self.is_chosen) = (chosen, true);
        }
        Ok(())
    }

    fn record(&self, recommendation: &mut Recommendation) {
        // A summary is checked before the steps are chosen, and they may leave out the one that has its command.
        let is_models = self.is_chosen && recommendation.summary != self.summary;
        if is_models && !guard::has_commands_of(&recommendation.summary, &self.quotes()) {
            recommendation.summary.clone_from(&self.summary);
            recommendation.unsupported.truncate(MAX_LISTED - 1);
            recommendation.unsupported.push(NOT_CHOSEN.to_owned());
            recommendation.confidence = Confidence::Low;
        }
        // Code's summary stands in for a model's that was refused, and must not name another runbook than the steps do.
        let best = self.candidates.first();
        if let Some(first) = self.quoted().next().filter(|first| best.is_some_and(|best| best.title != first.title)) {
            recommendation.summary =
                recommendation.summary.replace(&self.verdict, &format!("The model chose {}.", first.title));
        }
        recommendation.runbook = Some(Box::new(RunbookFacts {
            steps: self.quoted().map(|it| it.step.clone()).collect(),
            timeline: self.timeline.clone(),
            omitted_moments: (self.omitted > 0).then_some(self.omitted as i64),
        }));
    }
}

impl RunbookAssistance {
    fn quoted(&self) -> impl Iterator<Item = &Candidate> {
        self.steps.iter().filter_map(|at| self.candidates.get(*at))
    }

    fn quotes(&self) -> String {
        self.quoted().map(|it| &*it.step.quote).collect::<Vec<_>>().join("\n\n")
    }
}

//! MigrationAssistance: drafts a Tekton pipeline from another system's, and says how each construct fares in it.
//!
//! A reader for each system fills a plan and a ledger. The plan is written as Tekton's YAML, which is then read back
//! and validated. The findings are a walk of the files against the ledger.

mod advice;
mod condition;
mod expression;
mod github;
mod gitlab;
mod guard;
mod jenkins;
mod ledger;
mod plan;
mod script;
mod sources;
mod tekton;
mod templates;

use forgeyard_advisor::{
    instructions,
    study::{Checking, Material, Notes, Study},
};
use forgeyard_domain::{
    digest::Digest,
    format::EvidenceFormat,
    reason::Problem,
    recommendation::{Category, Recommendation},
    section::migration::{MAX_FINDINGS, Migration, MigrationFinding},
    text::one_line,
};
use forgeyard_workflows::{system, yaml};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::{ledger::Found, plan::Plan, sources::Sources, tekton::Invalid};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MigrationAssistance {
    migration: Migration,
    /// Of the draft as it was validated. Facts are masked once more before they are stored, which could change it.
    validated: Digest,
}

impl Study for MigrationAssistance {
    const CATEGORY: Category = Category::Migration;
    const FORMATS: &[EvidenceFormat] = &[EvidenceFormat::Pipeline, EvidenceFormat::Template];
    const INSTRUCTIONS: &str = instructions!(
        "You help a platform engineer move a CI pipeline to Tekton. Code wrote the draft and rated each construct. \
         Speak only of what differs or is left to do, and never call anything exact, equivalent or compatible.",
        "findings: for a few of F1, F2, ..., a note on how to do it in Tekton. Keep its compatibility, or give a worse \
         one (Approximate, then Unsupported, then Unknown)."
    );

    fn detect(name: &str, text: &str) -> Option<EvidenceFormat> {
        let roots = yaml::parse(text, 0).unwrap_or_default();
        let has_task = |root: &yaml::Node| root.get("items").unwrap_or(root).items().iter().any(templates::is_task);
        // A file that GitLab includes may hold nothing but variables or hidden jobs.
        let is_part = |root: &yaml::Node| {
            let is_gitlabs =
                |key: &str| key.starts_with('.') || matches!(key, "variables" | "default" | "stages" | "workflow");
            !root.entries().is_empty() && root.entries().iter().all(|it| is_gitlabs(&it.key))
        };
        match () {
            () if roots.iter().any(has_task) => Some(EvidenceFormat::Template),
            () => (system(name, text).is_some() || roots.iter().any(is_part) || jenkins::is_scripted(text))
                .then_some(EvidenceFormat::Pipeline),
        }
    }

    fn analyse(material: &Material, notes: &mut Notes) -> Result<Self, Problem> {
        let (sources, templates) = (Sources::choose(material)?, sources::templates(material, notes)?);
        let mut plan = Plan::new(&templates);
        let outlines = sources.read(&mut plan, notes)?;
        let found = plan.ledger.findings(&outlines);
        if found.len() > MAX_FINDINGS {
            let why =
                format!("has {} findings, and the limit is {MAX_FINDINGS}. Migrate a part at a time", found.len());
            return Err(sources.main.unusable(why));
        }
        let name = plan.name.clone().unwrap_or(sources.name().to_owned());
        let draft = tekton::write(&mut plan, &name);
        let withheld = tekton::validate(&draft.text, &templates).err();
        advice::write(&sources, &found, &draft, withheld.as_ref(), notes);
        let finding = |Found { place, construct, verdict }: Found| MigrationFinding {
            source: sources.files.get(place.file).filter(|_| place.file > 0).map(|it| it.path().to_owned()),
            line: place.line as i64,
            construct: one_line(&construct, 256),
            compatibility: verdict.compatibility,
            note: Some(verdict.notes.join(" ")).filter(|it| !it.is_empty()),
        };
        let validated = Digest::of(&draft.text);
        let migration = Migration {
            from: sources.system,
            source: sources.main.path().to_owned(),
            findings: found.into_iter().map(finding).collect(),
            templates: draft.templates,
            draft: withheld.is_none().then_some(draft.text),
            draft_withheld: withheld.map(|why| why.to_string()),
        };
        Ok(Self { migration, validated })
    }

    fn addition(&self) -> Vec<(String, String)> {
        guard::addition(&self.migration.findings)
    }

    fn fields(&self, _: usize) -> Vec<(String, Value)> {
        guard::fields(&self.migration.findings)
    }

    fn objection(&self, said: &str) -> Option<&'static str> {
        guard::objection(said)
    }

    fn weigh(&mut self, fields: Value, checking: &mut Checking) -> Result<(), Problem> {
        guard::weigh(&mut self.migration.findings, fields, checking)
    }

    fn record(&self, recommendation: &mut Recommendation) {
        let mut migration = self.migration.clone();
        if migration.draft.take_if(|draft| Digest::of(draft) != self.validated).is_some() {
            migration.draft_withheld = Some(Invalid::Masked.to_string());
        }
        recommendation.migration = Some(Box::new(migration));
    }
}

//! The draft patch: code's edits, then any of a model's, each let through only by the guard.

pub(crate) mod edit;
mod guard;

use forgeyard_advisor::{patch, study::MASKED};
use forgeyard_domain::{
    recommendation::MAX_PATCH_BYTES,
    section::pipeline::PipelineSystem,
    text::{is_hidden, one_line},
};
use forgeyard_evidence::Redactor;
use regex::regex;
use serde::{Deserialize, Serialize};

pub(crate) use self::edit::Edit;
use crate::definition::{self, Files, Pipeline};

pub(crate) const MOST_REPLACEMENTS: usize = 3;

/// All that the guard needs to check a draft.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Draft {
    system: PipelineSystem,
    /// Paths with their texts.
    files: Vec<(String, String)>,
    file: usize,
    position: usize,
    required: Vec<String>,
    /// The definition with the edits that have passed.
    edited: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Replacement {
    pub(crate) search: String,
    pub(crate) replace: String,
}

/// Masking goes on after a study has ended, and then uses its own mark.
pub(crate) fn is_masked(text: &str) -> bool {
    text.contains(MASKED) || text.contains("[REDACTED")
}

impl Draft {
    /// `None` for what is not a file that a person keeps, such as a PipelineRun from a cluster.
    pub(crate) fn of(pipeline: &Pipeline, files: &Files, required: &[String]) -> Option<Self> {
        let text = files[pipeline.file].1;
        if pipeline.root.get("status").is_some() && pipeline.system == PipelineSystem::Tekton
            || text.trim_start().starts_with('{')
        {
            return None;
        }
        let is_read = |file| file == pipeline.file || pipeline.system != PipelineSystem::GitHubActions;
        let kept = files.iter().enumerate().map(|(at, file)| if is_read(at) { *file } else { ("", "") });
        Some(Self {
            system: pipeline.system,
            files: kept.map(|(path, text)| (path.to_owned(), text.to_owned())).collect(),
            file: pipeline.file,
            position: pipeline.position,
            required: required.to_vec(),
            edited: text.to_owned(),
        })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.files.iter().map(|(_, text)| text.len()).sum()
    }

    /// Makes all of code's edits so far, and gives the patch. The error follows "it".
    pub(crate) fn edit(&mut self, edits: &[Edit]) -> Result<String, String> {
        self.accept(edit::apply(&self.files[self.file].1, edits).ok_or("overlaps another edit")?)
    }

    /// The same for a model's, on top of those.
    pub(crate) fn replace(&mut self, replacements: &[Replacement]) -> Result<String, String> {
        if replacements.len() > MOST_REPLACEMENTS {
            return Err(format!("has more than {MOST_REPLACEMENTS} edits"));
        }
        let (mut edited, end) = (self.edited.clone(), edit::line_end(&self.edited));
        for Replacement { search, replace } in replacements {
            let [search, replace] = [search, replace].map(|text| text.replace("\r\n", "\n"));
            if replace.contains(|c| c != '\n' && is_hidden(c)) || is_masked(&Redactor::default().line(&replace)) {
                return Err("holds a secret or a hidden character".to_owned());
            }
            let [search, replace] = [search, replace].map(|text| text.replace('\n', end));
            if search.is_empty() || edited.matches(&search).count() != 1 {
                return Err(format!("does not apply: \"{}\" is not in the file exactly once", one_line(&search, 60)));
            }
            edited = edited.replacen(&search, &replace, 1);
        }
        self.accept(edited)
    }

    fn accept(&mut self, edited: String) -> Result<String, String> {
        let (path, text) = &self.files[self.file];
        let diff = from_second_line(&patch::unified(&in_repository(path), text, &edited));
        if diff.len() > MAX_PATCH_BYTES {
            return Err(format!("is larger than {} KiB", MAX_PATCH_BYTES >> 10));
        }
        if is_masked(&diff) {
            return Err("is on or beside a line with a masked secret, so it would not apply".to_owned());
        }
        let applied = diffy::Patch::from_str(&diff).ok().and_then(|patch| diffy::apply(text, &patch).ok());
        if applied.as_ref() != Some(&edited) {
            return Err("does not apply".to_owned());
        }
        let new = self.read(&edited).map_err(|why| format!("leaves a file that {why}"))?;
        guard::compare((&self.read(text)?, text), (&new, &edited), &self.required)?;
        self.edited = edited;
        Ok(diff)
    }

    fn read(&self, text: &str) -> Result<Pipeline, String> {
        let mut files: Vec<_> = self.files.iter().map(|(path, text)| (&**path, &**text)).collect();
        files[self.file].1 = text;
        let all = definition::read(self.system, &files, self.file).map_err(|invalid| invalid.why)?;
        all.into_iter().nth(self.position).ok_or_else(|| "has no pipeline".to_owned())
    }
}

/// The first line is left out of the context, since the file may begin with a byte order mark that is not in its text.
fn from_second_line(diff: &str) -> String {
    let shorter = |hunk: &regex::Captures| {
        let [old, new] = [1, 2].map(|at| hunk[at].parse().unwrap_or(1_usize).saturating_sub(1));
        format!("@@ -2,{old} +2,{new} @@\n")
    };
    regex!(r"(?m)^@@ -1,(\d+) \+1,(\d+) @@\n .*\n").replace(diff, shorter).into_owned()
}

/// Git takes no path that leaves the working tree, so such a one is cut to where the file usually is.
fn in_repository(path: &str) -> String {
    let path = path.replace('\\', "/");
    if !path.starts_with('/') && !path.starts_with("../") && !path.contains(":/") {
        return path;
    }
    let folder = [".github/", ".gitlab/", ".tekton/"].iter().find_map(|folder| path.rfind(folder));
    path[folder.or(path.rfind('/').map(|at| at + 1)).unwrap_or(0)..].to_owned()
}

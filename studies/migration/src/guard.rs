//! What a model may do to the findings: add a note, or lower a compatibility.

use forgeyard_advisor::study::{Checking, schema};
use forgeyard_domain::{
    reason::Problem,
    section::migration::{Compatibility, MigrationFinding},
    text::{clip, one_line},
};
use regex::regex;
use serde::Deserialize;
use serde_json::Value;

/// A small model loses its way among more.
const MOST_SHOWN: usize = 16;
const MOST_NOTES: usize = 4;

#[derive(Deserialize)]
struct Said {
    #[serde(default)]
    findings: Vec<Remark>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Remark {
    id: String,
    compatibility: Compatibility,
    note: String,
}

/// The worst, one for each note, with their ids and positions.
fn shown(findings: &[MigrationFinding]) -> Vec<(String, usize, &MigrationFinding)> {
    let mut all: Vec<_> = findings.iter().enumerate().collect();
    all.sort_by_key(|(_, it)| it.compatibility);
    let mut seen = std::collections::HashSet::new();
    let distinct = all
        .into_iter()
        .filter(|(_, it)| it.compatibility == Compatibility::Unknown || it.note.is_none() || seen.insert(&it.note));
    distinct.take(MOST_SHOWN).enumerate().map(|(id, (at, it))| (format!("F{}", id + 1), at, it)).collect()
}

pub(crate) fn addition(findings: &[MigrationFinding]) -> Vec<(String, String)> {
    let text = |it: &MigrationFinding| {
        one_line(&format!("line {}, {}: {}", it.line, it.construct, it.note.as_deref().unwrap_or_default()), 200)
    };
    shown(findings).into_iter().map(|(id, _, it)| (format!("{id} {}", it.compatibility), text(it))).collect()
}

pub(crate) fn fields(findings: &[MigrationFinding]) -> Vec<(String, Value)> {
    let ids: Vec<_> = shown(findings).into_iter().map(|it| it.0).collect();
    let levels = schema::one_of([Compatibility::Approximate, Compatibility::Unsupported, Compatibility::Unknown]);
    let remark =
        schema::object([("id", schema::one_of(&ids)), ("compatibility", levels), ("note", schema::words(200))]);
    Vec::from_iter((!ids.is_empty()).then(|| ("findings".to_owned(), schema::list(remark, MOST_NOTES))))
}

pub(crate) fn weigh(findings: &mut [MigrationFinding], fields: Value, checking: &mut Checking) -> Result<(), Problem> {
    let said: Said = checking.read(fields)?;
    let mut open: Vec<_> = shown(findings).into_iter().map(|(id, at, _)| (id, at)).collect();
    for Remark { id, compatibility, note } in said.findings.into_iter().take(MOST_NOTES) {
        let at = open.iter().position(|it| it.0.eq_ignore_ascii_case(&id)).map(|at| open.remove(at).1);
        let Some(finding) = at.and_then(|at| findings.get_mut(at)) else {
            checking.refuse(format!(
                "Its remark on \"{}\" is a repeat, or is on no finding that it was shown.",
                clip(&id, 40)
            ));
            continue;
        };
        if compatibility > finding.compatibility {
            let (construct, found) = (clip(&finding.construct, 100), finding.compatibility);
            checking.refuse(format!(
                "It rated {construct} as {compatibility}, but code found it {found}, and a model cannot raise that."
            ));
            continue;
        }
        let Some(note) = checking.sentence(&note) else { continue };
        let lowered = if compatibility < finding.compatibility {
            format!(", which lowered it from {},", finding.compatibility)
        } else {
            String::new()
        };
        let own = finding.note.take().map(|it| it + " ").unwrap_or_default();
        (finding.compatibility, finding.note) = (compatibility, Some(format!("{own}The model{lowered} says: {note}")));
    }
    Ok(())
}

/// Only code may say that something carries over. A denial is spared only where it stands right before the claim.
pub(crate) fn objection(said: &str) -> Option<&'static str> {
    let claims = regex!(
        r"(?ix) (\b(?:not|no|never|cannot|lacks?|without)\s+(?:(?:an?|be|any|direct|native|tekton|fully)\s+)*|n['’]t\s+(?:(?:an?|be|have|fully)\s+)*)?
        \b(?: exact(?:ly)? | identical(?:ly)? | equivalen\w+ | compatible | lossless\w* | seamless\w* | flawless\w* | perfect(?:ly)?
          | faithful\w* | unchanged | drop[-\s]in | one[-\s]to[-\s]one | 1:1 | as[-\s]is | like[-\s]for[-\s]like | parity
          | (?:full|complete)\w*\s+(?:compatibility|support\w*|migrat\w+|convert\w+|translat\w+|preserv\w+|cover\w+)
          | (?:is|are)\s+(?:supported|preserved) | (?:works?|behaves?|runs?|is|are|stays?|does)\s+(?:just\s+)?(?:the\s+same|as\s+before)
          | same\s+(?:behaviou?r|semantics|way|results?) | (?:ready|safe)\s+to\s+(?:use|run|apply|deploy|merge|ignore) | production[-\s]ready
          | nothing\s+(?:is|was|gets)\s+(?:lost|dropped|missing) | no\s+(?:\w+\s+)?(?:changes?|work|edits?|review)\s+(?:is\s+|are\s+)?(?:needed|required|necessary)
        )\b"
    );
    claims.captures_iter(said).any(|it| it.get(1).is_none()).then_some("claims a compatibility that only code can find")
}

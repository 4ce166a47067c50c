//! SearchEvidence: the lines that hold some words, in every source.

use forgeyard_domain::text::counted;
use serde::Deserialize;

use super::{MAX_OUTPUT_BYTES, Output, Reach, invalid};
use crate::step::StepError;

const MOST_SHOWN: usize = 4;
const MAX_TEXT_BYTES: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Input {
    /// Plain words, and never a pattern.
    text: String,
}

pub(super) async fn run(reach: &mut Reach<'_>, Input { text: words }: Input) -> Result<Output, StepError> {
    if words.trim().is_empty() || words.len() > MAX_TEXT_BYTES {
        return Err(invalid(&format!("needs a text of 1 to {MAX_TEXT_BYTES} bytes")).into());
    }
    let search = move |text: forgeyard_evidence::Text| {
        let (mut count, mut chunks, mut shown_to) = (0, Vec::new(), 0);
        for line in text.find(words.trim()) {
            count += 1;
            if line > shown_to && chunks.len() < MOST_SHOWN {
                chunks.extend(text.lines((line - 1).max(shown_to + 1), line + 1, MAX_OUTPUT_BYTES / MOST_SHOWN));
                shown_to = line + 1;
            }
        }
        Some((count, chunks))
    };
    let (counts, chunks): (Vec<i64>, Vec<_>) = reach.each_text(search).await?.into_iter().unzip();
    let chunks: Vec<_> = chunks.into_iter().flatten().take(MOST_SHOWN).collect();
    let message = format!(
        "Found it in {}, and kept {}.",
        counted(counts.iter().sum(), "line"),
        counted(chunks.len() as i64, "excerpt")
    );
    Ok(Output { message, chunks, ..Output::default() })
}

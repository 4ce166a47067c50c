//! ReadLogs: a range of lines of one source.

use serde::Deserialize;

use super::{MAX_OUTPUT_BYTES, Output, Reach, invalid, out_of_scope};
use crate::step::StepError;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Input {
    source: String,
    first_line: usize,
    last_line: usize,
}

pub(super) async fn run(
    reach: &mut Reach<'_>,
    Input { source, first_line, last_line }: Input,
) -> Result<Output, StepError> {
    let mut found = reach
        .each_text(move |text| {
            (text.source() == source).then(|| (text.lines(first_line, last_line, MAX_OUTPUT_BYTES), text.last_line()))
        })
        .await?;
    let (chunk, all) = found.pop().ok_or_else(out_of_scope)?;
    let chunk = chunk.ok_or_else(|| invalid(&format!("names no line of that source, which ends at line {all}")))?;
    let message = format!("Read lines {} to {} of {all}.", chunk.first_line, chunk.last_line);
    Ok(Output { message, chunks: vec![chunk], ..Output::default() })
}

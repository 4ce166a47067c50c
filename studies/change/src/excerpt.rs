//! Excerpts of a change, numbered as the file is and not as the diff is, so that a number means the same to everyone.

use forgeyard_advisor::study::Notes;
use forgeyard_domain::text::clip;
use forgeyard_evidence::{Chunk, Redacted};
use regex::regex;

use crate::{
    diff::{File, Line, Mark},
    layout::Role,
    source::is_code,
};

const MOST_LINES: u32 = 30;
const MAX_LINE_BYTES: usize = 200;
/// More than the largest prompt holds.
const MOST_SHOWN: usize = 48;
const MOST_OF_A_FILE: usize = 12;

/// What the source of an excerpt of the new file begins with.
pub(crate) const AFTER: &str = "after/";

/// As many of those lines of the new file as the diff shows in a row. An added one begins with a plus.
pub(crate) fn after(notes: &Notes, file: &File, first: u32, last: u32) -> Option<Chunk> {
    let lines = file.after(first).take_while(|line| line.new <= last);
    excerpt(notes, &format!("{AFTER}{}", file.path), lines.map(|line| (line.new, line)))
}

/// The same for removed lines, by their numbers in the old file.
pub(crate) fn before(notes: &Notes, file: &File, first: u32, last: u32) -> Option<Chunk> {
    let lines = file.removed().filter(|line| (first..=last).contains(&line.old));
    excerpt(notes, &format!("before/{}", file.path), lines.map(|line| (line.old, line)))
}

fn excerpt<'a>(notes: &Notes, source: &str, lines: impl Iterator<Item = (u32, &'a Line)>) -> Option<Chunk> {
    let mut lines = lines.peekable();
    let first = lines.peek()?.0;
    let in_a_row = lines.zip(first..first.saturating_add(MOST_LINES)).take_while(|((number, _), next)| number == next);
    let marked = in_a_row.map(|((_, line), _)| {
        let mark = match line.mark {
            Mark::Added => '+',
            Mark::Removed => '-',
            _ => ' ',
        };
        format!("{mark}{}\n", clip(&line.text, MAX_LINE_BYTES))
    });
    let mut chunk = notes.computed("change", &marked.collect::<String>())?;
    chunk.last_line += i64::from(first) - chunk.first_line;
    (chunk.first_line, chunk.source) = (first.into(), Redacted::new(source));
    Some(chunk)
}

/// Shows a model the change: source before all else, and some of each file before more of any. It gives the positions
/// of the files that are shown.
pub(crate) fn show(files: &[File], notes: &mut Notes) -> Vec<usize> {
    let order = |file: &File| match file.role {
        Role::Source | Role::Migration => 0,
        Role::Ci | Role::Build | Role::Test => 1,
        _ => 2,
    };
    let is_telling =
        |file: &File| file.role != Role::Foreign && !regex!(r"lock(\.json|\.yaml)?$|go\.sum$").is_match(&file.path);
    let mut telling: Vec<_> = files.iter().enumerate().filter(|(_, file)| is_telling(file)).collect();
    telling.sort_by_key(|(_, file)| order(file));
    let mut chunks = Vec::new();
    for (at, file) in telling.into_iter().take(MOST_SHOWN) {
        chunks.extend(of_file(file, notes).into_iter().enumerate().map(|(turn, chunk)| (turn / 3, at, chunk)));
    }
    chunks.sort_by_key(|(turn, at, _)| (order(&files[*at]), *turn));
    chunks.truncate(MOST_SHOWN);
    let shown = chunks.iter().map(|(_, at, _)| *at).collect();
    chunks.into_iter().for_each(|(.., chunk)| notes.show(chunk));
    shown
}

fn of_file(file: &File, notes: &Notes) -> Vec<Chunk> {
    let (mut chunks, mut old_done, mut new_done) = (Vec::new(), 0, 0);
    for line in file.edited().filter(|line| is_code(&line.text)) {
        let (chunk, done) = match line.mark {
            Mark::Added if line.new > new_done => {
                let first = line.new.saturating_sub(2).max(new_done + 1);
                (after(notes, file, first, u32::MAX), &mut new_done)
            }
            Mark::Removed if line.old > old_done => (before(notes, file, line.old, u32::MAX), &mut old_done),
            _ => continue,
        };
        let Some(chunk) = chunk else { break };
        *done = chunk.last_line as u32;
        chunks.push(chunk);
        if chunks.len() == MOST_OF_A_FILE {
            break;
        }
    }
    chunks
}

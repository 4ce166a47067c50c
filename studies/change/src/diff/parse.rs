//! Reading a unified diff as it reaches us: coloured, inside a mail, with secrets masked or with its end cut off.

use std::{borrow::Cow, iter::Peekable};

use forgeyard_advisor::study::MASKED;
use regex::regex;

use super::{File, Line, Mark, Status, names};

const MAX_PATH_BYTES: usize = 4096;

#[derive(Debug, thiserror::Error)]
pub(super) enum Malformed {
    #[error("is the combined diff of a merge. Compare with one parent, as in: git show --first-parent")]
    Combined,
    #[error("has a hunk header at line {0} that is damaged, out of order or of no file")]
    Header(usize),
    #[error("does not fit its hunk's header at line {0}. It may be edited, wrapped or made with --word-diff")]
    Miscounted(usize),
    #[error("has lines that end in a carriage return alone. Save it with LF or CRLF")]
    LineEnds,
    #[error("has a path of more than {MAX_PATH_BYTES} bytes")]
    LongPath,
    #[error("changes no file. Make it with git diff or diff -u")]
    Empty,
}

#[derive(Default)]
pub(super) struct Parsed {
    pub(super) files: Vec<File>,
    /// What the diff does not show, in sentences.
    pub(super) gaps: Vec<String>,
}

fn lines(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    text.lines().map(|line| match line.trim_end_matches('\r') {
        line if line.contains('\x1b') => regex!(r"\r?\x1b\[[0-9;]*[mK]").replace_all(line, ""),
        line => line.into(),
    })
}

pub(crate) fn is_diff(text: &str) -> bool {
    let mut after_names = false;
    lines(text).any(|line| {
        let is_hunk = std::mem::replace(&mut after_names, line.starts_with("+++ ")) && line.starts_with("@@ -");
        is_hunk || ["diff --git ", "diff --cc ", "diff --combined "].iter().any(|start| line.starts_with(start))
    })
}

pub(super) fn parse(text: &str) -> Result<Parsed, Malformed> {
    let mut lines = (1..).zip(lines(text)).peekable();
    let (mut parsed, mut one_sided) = (Parsed::default(), 0);
    // Git's header names the file, and the `---` and `+++` that follow it add nothing.
    let (mut in_git_header, mut is_plain) = (false, false);
    while let Some((number, line)) = lines.next() {
        if line.starts_with("diff --cc ") || line.starts_with("diff --combined ") {
            return Err(Malformed::Combined);
        } else if line.starts_with("diff --git ") && line.contains('\r') {
            return Err(Malformed::LineEnds);
        } else if let Some(path) = line.strip_prefix("diff --git ").and_then(names::of_git_header) {
            parsed.files.push(File { path, ..File::default() });
            (in_git_header, is_plain) = (true, false);
        } else if let Some(old) = line.strip_prefix("--- ")
            && let Some((_, new)) = lines.next_if(|(_, next)| next.starts_with("+++ "))
        {
            if !std::mem::take(&mut in_git_header) {
                let old = names::name(old);
                let path = names::of_pair(&old, &names::name(&new[4..]));
                let renamed_from = old.strip_prefix("a/").filter(|old| *old != path).map(str::to_owned);
                parsed.files.push(File { path, renamed_from, ..File::default() });
                is_plain = true;
            }
        } else if line.starts_with("@@ -") {
            let file = parsed.files.last_mut().ok_or(Malformed::Header(number))?;
            if !hunk(number, &line, &mut lines, file)? {
                parsed.gaps.push(format!("It breaks off inside {}. Whatever followed is unknown.", file.path));
            }
            if is_plain {
                file.status = match () {
                    () if line.starts_with("@@ -0,0 ") => Status::Added,
                    () if line.contains(" +0,0 @@") => Status::Deleted,
                    () => Status::Modified,
                };
            }
            in_git_header = false;
        } else if let Some(file) = parsed.files.last_mut().filter(|_| in_git_header) {
            in_git_header = header(&line, file);
        } else if let Some(found) = regex!("^Binary files (.+) and (.+) differ").captures(&line) {
            parsed.files.push(File { path: names::of_pair(&found[1], &found[2]), is_binary: true, ..File::default() });
        } else if line.starts_with("Only in ") && line.contains(": ") {
            one_sided += 1;
        }
    }
    if one_sided > 0 {
        parsed.gaps.push(format!("It leaves out the files that only one side has ({one_sided}). Use diff -ruN."));
    }
    match () {
        () if parsed.files.is_empty() => Err(Malformed::Empty),
        () if parsed.files.iter().any(|file| file.path.len() > MAX_PATH_BYTES) => Err(Malformed::LongPath),
        () => Ok(parsed),
    }
}

/// Takes a line of Git's extended header. False if the header has ended.
fn header(line: &str, file: &mut File) -> bool {
    if let Some(old) = line.strip_prefix("rename from ") {
        file.renamed_from = Some(names::name(old));
    } else if let Some(new) = line.strip_prefix("rename to ") {
        file.path = names::name(new);
    } else if let Some(new) = line.strip_prefix("copy to ") {
        file.path = names::name(new);
    } else if let Some(found) = regex!(r"^index ([0-9a-f]+)\.\.([0-9a-f]+)").captures(line) {
        file.blobs = Some((found[1].to_owned(), found[2].to_owned()));
    } else if line.starts_with("new file mode") {
        file.status = Status::Added;
    } else if line.starts_with("deleted file mode") {
        file.status = Status::Deleted;
    } else if line.starts_with("Binary files ") || line.starts_with("GIT binary patch") {
        file.is_binary = true;
        return false;
    }
    true
}

/// Reads as many lines as the header counts, since a removed line can look like a header. False if the text ends first.
fn hunk<'a>(
    at: usize,
    header: &str,
    lines: &mut Peekable<impl Iterator<Item = (usize, Cow<'a, str>)>>,
    file: &mut File,
) -> Result<bool, Malformed> {
    let found = regex!(r"^@@ -([0-9]{1,9})(?:,([0-9]{1,9}))? \+([0-9]{1,9})(?:,([0-9]{1,9}))? @@ ?(.*)")
        .captures(header)
        .ok_or(Malformed::Header(at))?;
    let number = |group| found.get(group).and_then(|it| it.as_str().parse::<u32>().ok()).unwrap_or(1);
    let (mut old_left, mut new_left) = (number(2), number(4));
    // An empty side gives the line before.
    let (mut old, mut new) = (number(1) + u32::from(old_left == 0), number(3) + u32::from(new_left == 0));
    if file.lines.last().is_some_and(|last| last.new > new || last.old > old) {
        return Err(Malformed::Header(at));
    }
    file.lines.push(Line { mark: Mark::Heading, old, new, text: found[5].trim_end().to_owned() });
    let mut last = Mark::Context;
    while old_left > 0 || new_left > 0 {
        let Some((at, line)) = lines.next() else {
            // Trimming a file takes its last lines of context, if they are blank.
            return Ok(old_left == new_left && old_left <= 3 && last == Mark::Context);
        };
        let (mark, text) = match line.as_bytes().first() {
            Some(b'+') => (Mark::Added, &line[1..]),
            Some(b'-') => (Mark::Removed, &line[1..]),
            Some(b' ') => (Mark::Context, &line[1..]),
            None => (Mark::Context, ""),
            Some(b'\\') => continue,
            // A plus is a letter of base64, so masking a key can take the mark with it.
            _ if line.starts_with(MASKED) && (new_left == 0 || last == Mark::Removed && old_left > 0) => {
                (Mark::Removed, &*line)
            }
            _ if line.starts_with(MASKED) => (Mark::Added, &*line),
            _ => return Err(Malformed::Miscounted(at)),
        };
        let (in_old, in_new) = (u32::from(mark != Mark::Added), u32::from(mark != Mark::Removed));
        (old_left, new_left) =
            old_left.checked_sub(in_old).zip(new_left.checked_sub(in_new)).ok_or(Malformed::Miscounted(at))?;
        file.lines.push(Line { mark, old, new, text: text.trim_end().to_owned() });
        (old, new, last) = (old + in_old, new + in_new, mark);
    }
    match lines.peek() {
        Some((at, next)) if next.starts_with('+') => Err(Malformed::Miscounted(*at)),
        _ => Ok(true),
    }
}

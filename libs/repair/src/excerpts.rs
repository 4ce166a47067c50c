//! Which lines of a repository a drafter is shown. A prompt holds only a few files.

use std::collections::HashSet;

use forgeyard_domain::{ci::is_same_file, reason::Problem};
use forgeyard_evidence::{Chunk, Redactor, Text};
use regex::regex;

use crate::{
    Tree,
    paths::{file_name, meant},
    testing::is_test_file,
};

const MOST_FILES: usize = 5;
const MAX_BYTES: usize = 6000;
const MAX_CHANGE_BYTES: usize = 1200;
const MAX_LISTING_BYTES: usize = 800;
/// A name that many files have points at none of them.
const MOST_NAMESAKES: usize = 2;

/// What points at a file, strongest first.
#[derive(Default)]
pub struct Leads {
    /// Paths that a person or the last draft named, each with words to look for there.
    pub named: Vec<(String, String)>,
    /// The diff of the first commit that fails.
    pub change: String,
    /// Files and lines that failures point at, as a log gives them.
    pub places: Vec<(String, Option<i64>)>,
    /// The lines that show the failures.
    pub log: String,
}

pub fn excerpts(tree: &Tree, leads: &Leads, redactor: &Redactor) -> Result<Vec<Chunk>, Problem> {
    let chosen = choose(tree, leads);
    let mut texts = tree.texts(&chosen.iter().map(|(path, _)| *path).collect::<Vec<_>>())?;
    let mut files: Vec<_> =
        chosen.iter().filter_map(|(path, line)| Some((*path, *line, texts.remove(*path)?))).collect();
    files.truncate(MOST_FILES);
    // Small files leave what they do not need to the larger.
    let (mut by_size, mut left, mut shares): (Vec<_>, _, _) =
        ((0..files.len()).collect(), MAX_BYTES, vec![0; files.len()]);
    by_size.sort_by_key(|at| files[*at].2.len());
    for (done, at) in by_size.into_iter().enumerate() {
        shares[at] = (files[at].2.len() + 1).min(left / (files.len() - done));
        left -= shares[at];
    }
    let mut chunks = Vec::new();
    for ((path, line, text), share) in files.iter().zip(shares) {
        let text = Text::stated(redactor, &format!("file/{path}"), text);
        let sought =
            leads.named.iter().filter(|(named, _)| meant(tree, named) == *path).flat_map(|(_, words)| words.lines());
        let sought = sought.map(str::trim).filter(|words| words.len() > 3).find_map(|words| text.find(words).next());
        chunks.extend(around(&text, sought.or(*line).unwrap_or(1), share));
    }
    let stated = |source, text: &str, bytes| Text::stated(redactor, source, text).lines(1, usize::MAX, bytes);
    chunks.extend(stated("tool/first failing commit", &leads.change, MAX_CHANGE_BYTES));
    let folders: HashSet<_> = files.iter().map(|(path, ..)| folder(path)).collect();
    let (near, far): (Vec<_>, Vec<_>) = tree.files().partition(|path| folders.contains(folder(path)));
    let listing: Vec<_> = near.into_iter().chain(far).take(MAX_LISTING_BYTES / 4).collect();
    chunks.extend(stated("tool/some of the files", &listing.join("\n"), MAX_LISTING_BYTES));
    Ok(chunks)
}

/// Each with the line to show, if one is known.
fn choose<'a>(tree: &'a Tree, leads: &Leads) -> Vec<(&'a str, Option<usize>)> {
    let exactly = |path: &str| tree.files().find(|file| *file == meant(tree, path));
    let like = |logged: &str| {
        let all: Vec<_> =
            tree.files().filter(|file| logged.ends_with(file_name(file)) && is_same_file(logged, file)).collect();
        if all.len() > MOST_NAMESAKES { exactly(logged).into_iter().collect() } else { all }
    };
    let mut found: Vec<_> = leads.named.iter().filter_map(|(path, _)| Some((exactly(path)?, None))).collect();
    let hunks = regex!(r"(?m)^\+\+\+ b/(.+)\n@@ -\S+ \+(\d+)").captures_iter(&leads.change).take(MOST_FILES);
    let changed: Vec<_> = hunks.filter_map(|hunk| Some((exactly(&hunk[1])?, hunk[2].parse().ok()))).collect();
    let placed = leads.places.iter().map(|(path, line)| (path.as_str(), line.and_then(|it| it.try_into().ok())));
    let mentions = regex!(r#"([\w./-]*\w\.[A-Za-z]\w{0,9})\b(?:(?::|", line |\()(\d+))?"#).captures_iter(&leads.log);
    let mentions =
        mentions.filter_map(|it| Some((it.get(1)?.as_str(), it.get(2).and_then(|n| n.as_str().parse().ok()))));
    let mut asked = HashSet::new();
    let logged = placed.chain(mentions).filter(|(path, _)| asked.insert(*path)).take(8 * MOST_FILES);
    let logged: Vec<_> = logged.flat_map(|(path, line)| like(path).into_iter().map(move |file| (file, line))).collect();
    // A large commit must not crowd out the file that the failure names.
    let (both, only): (Vec<_>, Vec<_>) = changed.iter().partition(|(path, _)| logged.iter().any(|(it, _)| it == path));
    found.extend(both.into_iter().chain(only.iter().copied().take(2)).chain(logged.iter().copied().take(2)));
    let tested = logged.iter().filter(|(path, _)| is_test_file(path)).take(MOST_FILES);
    found.extend(
        tested.flat_map(|(path, _)| like(&subject_of(path))).filter(|it| !is_test_file(it)).map(|it| (it, None)),
    );
    found.extend(logged.into_iter().chain(only));
    let mut chosen: Vec<(&str, Option<usize>)> = Vec::new();
    for (path, line) in found {
        match chosen.iter_mut().find(|(earlier, _)| *earlier == path) {
            Some((_, known)) => *known = known.or(line),
            None => chosen.push((path, line)),
        }
    }
    chosen.truncate(2 * MOST_FILES);
    chosen
}

/// The name of the file that a test is likely about, such as cart.py for test_cart.py.
fn subject_of(test: &str) -> String {
    regex!(r"^test[_-]|[._-](?:test|spec)(\.)|Tests?(\.)").replace(file_name(test), "$1$2").into_owned()
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// As much as fits, with a third or more of it before `line`.
fn around(text: &Text, line: usize, max_bytes: usize) -> Option<Chunk> {
    let lines: Vec<_> = text.whole().lines().collect();
    let (before, after) = lines.split_at(line.saturating_sub(1).min(lines.len()));
    let mut room = max_bytes.saturating_sub(after.iter().map(|line| line.len() + 1).sum()).max(max_bytes / 3);
    let fitting =
        before.iter().rev().take_while(|line| room.checked_sub(line.len() + 1).map(|left| room = left).is_some());
    text.lines(before.len() - fitting.count() + 1, usize::MAX, max_bytes)
}

//! Which changed file a report means by a path. One must end in the other, by whole components.

use std::collections::{BTreeSet, HashMap, HashSet};

use forgeyard_advisor::study::{Document, Notes};
use forgeyard_domain::text::listed;
use regex::regex;

use crate::diff::{File, Status};

const MAX_DEPTH: usize = 64;

/// A path as a report gives it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Reported {
    pub(crate) path: String,
    /// The folders that the report says it is under, one of which is right.
    pub(crate) bases: Vec<String>,
}

/// With forward slashes, and without a scheme, a drive or dots. It begins with a slash if its start is unknown.
pub(crate) fn normal(path: &str) -> String {
    let path = path.trim().replace('\\', "/");
    let rest = regex!("^(?i:file:)?/*[A-Za-z]:/|^(?i:file:)/+").replace(&path, "/");
    let (mut parts, mut is_rooted) = (Vec::new(), rest.starts_with('/'));
    for part in rest.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match part {
            ".." => is_rooted |= parts.pop().is_none(),
            _ => parts.push(part),
        }
    }
    // Go names a file by its import path.
    is_rooted |= parts.len() > 1 && path.ends_with(".go") && regex!(r"^[a-z0-9-]+(\.[a-z0-9-]+)+/").is_match(&path);
    format!("{}{}", if is_rooted { "/" } else { "" }, parts[parts.len().saturating_sub(MAX_DEPTH)..].join("/"))
}

/// What follows each slash, longest first.
pub(crate) fn tails(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[at + 1..])
}

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn first(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}

pub(crate) struct Matcher<'a> {
    files: &'a [File],
    whole: HashMap<&'a str, usize>,
    by_tail: HashMap<&'a str, Vec<usize>>,
}

/// What one report's paths tell about where it was made.
struct Setting<'a> {
    /// The report's own folder.
    home: String,
    /// The first components of its relative paths.
    tops: HashSet<&'a str>,
    /// For each folder, one of its entries, and whether it has another.
    entries: HashMap<&'a str, (&'a str, bool)>,
}

enum Fit {
    Sure(usize),
    Unsure,
    None,
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(files: &'a [File]) -> Self {
        let (mut whole, mut by_tail) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (at, file) in files.iter().enumerate().filter(|(_, file)| file.status != Status::Deleted) {
            whole.insert(file.path.trim_start_matches('/'), at);
            tails(&file.path).for_each(|tail| by_tail.entry(tail).or_default().push(at));
        }
        Self { files, whole, by_tail }
    }

    /// Also knows files by the paths that they had, for reports from before the change.
    pub(crate) fn with_old_paths(mut self) -> Self {
        for (at, file) in self.files.iter().enumerate() {
            self.whole.entry(file.renamed_from.as_ref().unwrap_or(&file.path)).or_insert(at);
        }
        self
    }

    /// The position of the changed file that each path means. The reader is told of those that are in doubt.
    pub(crate) fn resolve(&self, report: &Document, paths: &[&Reported], notes: &mut Notes) -> Vec<Option<usize>> {
        let mut seen = HashSet::new();
        let distinct: Vec<_> = paths.iter().copied().filter(|path| seen.insert(*path)).collect();
        let spelt: Vec<_> = distinct.iter().map(|reported| spellings(reported)).collect();
        let setting = Setting::of(report, spelt.iter().flat_map(|(full, _)| full));
        let fits: Vec<_> = spelt.iter().map(|(full, bare)| self.best(full, bare.as_deref(), &setting)).collect();

        // Two paths of one report are two files, so at most one of them is the changed one.
        let mut claims = HashMap::<usize, BTreeSet<&str>>::new();
        for (fit, (full, _)) in fits.iter().zip(&spelt) {
            if let (Fit::Sure(file), Some(path)) = (fit, full.first()) {
                claims.entry(*file).or_default().extend(Some(&**path).filter(|path| path.starts_with('/')));
            }
        }
        let (mut found, mut unsure) = (HashMap::new(), BTreeSet::new());
        for ((reported, fit), (full, _)) in distinct.iter().zip(&fits).zip(&spelt) {
            let is_rivalled = |file| full.iter().any(|path| claims[file].len() > 1 && claims[file].contains(&**path));
            match fit {
                Fit::Sure(file) if !is_rivalled(file) => drop(found.insert(*reported, *file)),
                Fit::None => {}
                _ => drop(unsure.insert(normal(&reported.path))),
            }
        }
        if !unsure.is_empty() {
            let reason = format!("Left out, as the path could mean more than one file: {}.", listed(&unsure, 3));
            notes.lacks(report.source(), &reason);
        }
        paths.iter().map(|path| found.get(path).copied()).collect()
    }

    fn best(&self, full: &[String], bare: Option<&str>, setting: &Setting) -> Fit {
        let mut best = Fit::None;
        for path in full {
            best = match (best, self.fit(path, setting)) {
                (Fit::Sure(one), Fit::Sure(other)) if one != other => return Fit::Unsure,
                (sure @ Fit::Sure(_), _) | (sure, Fit::None) => sure,
                (_, fit) => fit,
            };
        }
        match (best, bare) {
            (Fit::None, Some(bare)) => self.fit(bare, setting),
            (best, _) => best,
        }
    }

    fn fit(&self, path: &str, setting: &Setting) -> Fit {
        if path.starts_with('/') {
            let found = tails(path).find_map(|tail| Some((self.whole.get(tail)?, tail)));
            let found = found.filter(|(_, tail)| setting.may_be_root(&path[..path.len() - tail.len() - 1]));
            return found.map_or(Fit::None, |(file, _)| Fit::Sure(*file));
        }
        // A package's report, kept inside the package, names files from there.
        let homes = std::iter::successors(Some(&*setting.home), |home| Some(folder(home)).filter(|it| !it.is_empty()));
        let mut beside = homes.filter_map(|home| self.whole.get(&*format!("{home}/{path}")));
        if let Some(file) = beside.next().or(self.whole.get(path)) {
            return Fit::Sure(*file);
        }
        let longer = self.by_tail.get(path).into_iter().flatten().filter(|file| {
            let top = first(&self.files[**file].path);
            // If the report knows that top folder, it would have used it. If it lies in there, it is another package's.
            !(setting.tops.contains(top) || top == first(&setting.home))
        });
        match longer.take(2).collect::<Vec<_>>()[..] {
            [] => Fit::None,
            [file] => Fit::Sure(*file),
            _ => Fit::Unsure,
        }
    }
}

/// Its full paths, and what to try if a container's mount makes those wrong. A name alone says too little for that.
fn spellings(Reported { path, bases }: &Reported) -> (Vec<String>, Option<String>) {
    let own = normal(path);
    if bases.is_empty() || own.starts_with('/') && !path.starts_with("..") {
        return (vec![own], None);
    }
    let full = bases.iter().map(|base| normal(&format!("{base}/{path}"))).collect();
    (full, Some(own).filter(|own| own.contains('/')))
}

impl<'a> Setting<'a> {
    fn of(report: &Document, paths: impl Iterator<Item = &'a String>) -> Self {
        let (mut tops, mut entries) = (HashSet::new(), HashMap::new());
        for path in paths {
            tops.insert(first(path));
            for (at, _) in path.match_indices('/').filter(|_| path.starts_with('/')) {
                let entry = first(&path[at + 1..]);
                let (known, has_other) = entries.entry(&path[..at]).or_insert((entry, false));
                *has_other |= *known != entry;
            }
        }
        Self { home: folder(&normal(report.path())).to_owned(), tops, entries }
    }

    /// If the report also names files beside that folder, it is inside the repository and not its root.
    fn may_be_root(&self, root: &str) -> bool {
        folder(root).is_empty() || self.entries.get(folder(root)).is_none_or(|(_, has_other)| !has_other)
    }
}

//! Finding suites by the conventions that tie their names to files.

use std::collections::{BTreeSet, HashMap};

use regex::regex;

use super::catalogue::Suite;
use crate::{
    layout::language,
    paths::{folder, tails},
};

/// Folders that every project has, and that so tell nothing.
const COMMON: [&str; 22] = [
    "",
    "src",
    "main",
    "java",
    "kotlin",
    "scala",
    "lib",
    "libs",
    "app",
    "pkg",
    "internal",
    "packages",
    "crates",
    "test",
    "tests",
    "spec",
    "specs",
    "unit",
    "integration",
    "com",
    "org",
    "source",
];
/// A name that more suites share says nothing of any.
const MOST_NAMESAKES: usize = 500;

/// `CartTotal`, `cart_total` and `cart-total` are one name.
pub(super) fn key(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A file's name up to its extension.
pub(super) fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Whether a file stands for its folder.
pub(super) fn is_index(path: &str) -> bool {
    matches!(stem(path), "index" | "mod" | "lib" | "main" | "__init__")
}

fn segments(name: &str) -> Vec<&str> {
    name.split(['.', '/', ':', '$', '+']).filter(|part| !part.is_empty()).collect()
}

/// What a test of that name tests, if it is named as a test.
fn subject(name: &str) -> Option<String> {
    let affix = regex!(
        r"^test_|^Test([A-Z_])|[._-]((unit|integration|e2e)[._-]?)?(tests?|spec)$|(Unit|Integration)?(Tests?|TestCase|IT|Spec|Suite)$"
    );
    Some(key(&affix.replace(name, "$1"))).filter(|subject| affix.is_match(name) && !subject.is_empty())
}

fn telling<'a>(folders: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    let words = folders.into_iter().flat_map(|folder| folder.split(['-', '_', '.']));
    words.map(key).filter(|word| !COMMON.contains(&word.as_str())).collect()
}

pub(super) struct Index<'a> {
    suites: &'a [Suite],
    by_subject: HashMap<String, Vec<usize>>,
    /// By each part of its name, and the stem of its file.
    by_segment: HashMap<&'a str, Vec<usize>>,
    folders: Vec<BTreeSet<String>>,
}

impl<'a> Index<'a> {
    pub(super) fn of(suites: &'a [Suite]) -> Self {
        let mut index = Self { suites, by_subject: HashMap::new(), by_segment: HashMap::new(), folders: Vec::new() };
        for (at, Suite { name, file, .. }) in suites.iter().enumerate() {
            let parts = segments(name);
            let own: BTreeSet<_> = parts.iter().copied().chain(file.as_deref().map(stem)).collect();
            own.iter().for_each(|part| index.by_segment.entry(part).or_default().push(at));
            // A namespace such as Shop.UnitTests is no subject, so only the end of the name counts.
            let last = parts.iter().rev().take(2).copied().chain(file.as_deref().map(stem));
            let mut subjects: BTreeSet<_> = last.filter_map(subject).collect();
            if subjects.is_empty() {
                let module = parts.iter().rev().find(|part| !matches!(**part, "test" | "tests"));
                subjects.extend(file.as_deref().map(stem).or(module.copied()).map(key));
            }
            if let Some((package, _)) = name.split_once("::") {
                subjects.extend([Some(package), package.rsplit(['-', '_']).next()].into_iter().flatten().map(key));
            }
            subjects.into_iter().for_each(|subject| index.by_subject.entry(subject).or_default().push(at));
            let outer = parts.iter().rev().skip(1).copied();
            index.folders.push(telling(outer.chain(file.iter().flat_map(|file| folder(file).split('/')))));
        }
        index
    }

    fn among(&self, found: Option<&Vec<usize>>, path: &str) -> Vec<usize> {
        let speaks = |at: &usize| {
            let Suite { name, file, .. } = &self.suites[*at];
            let own = file.as_deref().and_then(language).or(name.contains("::tests").then_some("rust"));
            own.is_none() || own == language(path)
        };
        found.filter(|found| found.len() <= MOST_NAMESAKES).into_iter().flatten().copied().filter(speaks).collect()
    }

    /// Of namesakes, those that share the most folders with the file. A Rust module must share one, its crate.
    fn nearest(&self, found: Vec<usize>, path: &str) -> Vec<usize> {
        let own = telling(folder(path).split('/'));
        let shared = |at: &usize| self.folders[*at].intersection(&own).count();
        let in_a_workspace = path.ends_with(".rs") && !path.starts_with("src/") && !path.starts_with("tests/");
        let least = usize::from(in_a_workspace && !own.is_empty());
        let most = found.iter().map(shared).max().unwrap_or_default().max(least);
        found.into_iter().filter(|at| shared(at) == most).collect()
    }

    /// The suites that a test file holds.
    pub(super) fn held_by(&self, path: &str) -> Vec<usize> {
        if path.ends_with(".go") {
            return self.package_of(path);
        }
        let names: Vec<_> = path.rsplit('/').collect();
        // Cargo names tests/cart/main.rs, and src/cart/tests.rs, after the folder.
        let is_index = path.ends_with(".rs") && matches!(stem(path), "main" | "mod" | "tests");
        let name = names.get(1).copied().filter(|_| is_index).unwrap_or(stem(path));
        let ends_in = |long: &str, short: &str| long == short || tails(long).any(|tail| tail == short);
        let holds = |at: &usize| {
            let Suite { name: suite, file, .. } = &self.suites[*at];
            let parts = segments(suite);
            let outer = parts.iter().rev().skip_while(|part| **part != name).skip(1);
            // Java and Python name a class after its folders.
            let is_by_folders = matches!(language(path), Some("jvm" | "python"));
            let agrees = parts.contains(&name) && outer.zip(names.iter().skip(1)).all(|(part, folder)| part == folder);
            match file {
                Some(file) => ends_in(file, path) || ends_in(path, file) || is_by_folders && agrees,
                None => agrees || !is_by_folders,
            }
        };
        self.nearest(self.among(self.by_segment.get(name), path).into_iter().filter(holds).collect(), path)
    }

    /// Go's suite is the package, named by its import path.
    pub(super) fn package_of(&self, path: &str) -> Vec<usize> {
        let folder = folder(path);
        let found = self.among(self.by_segment.get(segments(folder).last().copied().unwrap_or_default()), path);
        let is_its = |at: &usize| {
            let name = &self.suites[*at].name;
            name == folder || tails(name).any(|tail| tail == folder)
        };
        let found: Vec<_> = found.into_iter().filter(is_its).collect();
        // shop/cart and shop/legacy/cart both end in cart.
        let shortest = found.iter().map(|at| self.suites[*at].name.len()).min();
        found.into_iter().filter(|at| Some(self.suites[*at].name.len()) == shortest).collect()
    }

    /// The suites that are named after a source file.
    pub(super) fn named_after(&self, path: &str) -> Vec<usize> {
        let (own, parent) = (key(stem(path)), key(folder(path).rsplit('/').next().unwrap_or_default()));
        let names =
            if is_index(path) { vec![parent] } else { vec![format!("{parent}{own}"), format!("{own}{parent}"), own] };
        let names = names.iter().filter(|name| !COMMON.contains(&name.as_str()));
        let found: BTreeSet<_> = names.flat_map(|name| self.among(self.by_subject.get(name), path)).collect();
        self.nearest(found.into_iter().collect(), path)
    }

    /// The suites that are named after the nearest of its folders that has any, and that folder.
    pub(super) fn named_after_folder<'p>(&self, path: &'p str) -> Option<(&'p str, Vec<usize>)> {
        let names = folder(path).rsplit('/').filter(|name| !COMMON.contains(&key(name).as_str())).take(2);
        let mut found = names.map(|name| (name, self.nearest(self.among(self.by_subject.get(&key(name)), path), path)));
        found.find(|(_, suites)| !suites.is_empty())
    }
}

//! What runs the tests. A patch that could change it would be its own judge.

use std::collections::HashSet;

use forgeyard_domain::{
    reason::Problem,
    source::{SOURCE_FOLDER, WORKSPACE},
};
use regex::regex;
use serde_json::Value;

use crate::{Part, Tree, patch::Change, paths::file_name};

/// As a script that runs make, which runs another script.
const MOST_HOPS: usize = 3;
const RECIPES: [(&str, &[&str]); 4] = [
    ("make", &["makefile", ".mk"]),
    ("just", &["justfile"]),
    ("rake", &["rakefile"]),
    ("task", &["taskfile.yml", "taskfile.yaml"]),
];

/// The scripts and recipes that a command runs.
pub(crate) struct Harness {
    scripts: Vec<String>,
    /// Of the command, and of the files that it runs.
    words: HashSet<String>,
}

impl Harness {
    pub(crate) fn of(tree: &Tree, command: &[String]) -> Result<Self, Problem> {
        let command = command.join(" ").replace(&format!("{WORKSPACE}/{SOURCE_FOLDER}/"), "");
        let mut harness =
            Self { scripts: scripts(&command).map(str::to_owned).collect(), words: words(&command).collect() };
        let mut read = HashSet::new();
        for _ in 0..MOST_HOPS {
            let is_run = |path: &&str| {
                harness.runs(path) || *path == "package.json" && harness.has_any(&["npm", "yarn", "pnpm"])
            };
            let unread: Vec<_> = tree.files().filter(is_run).filter(|path| read.insert(*path)).collect();
            if unread.is_empty() {
                break;
            }
            harness.words.extend(tree.texts(&unread)?.values().flat_map(|text| words(text)));
        }
        Ok(harness)
    }

    /// Whether the fix's part of a change could alter which tests run, or what is made of them.
    pub(crate) fn is_changed_by(&self, change: &Change) -> bool {
        let (name, [cut, added]) = (file_name(&change.path), change.lines(Part::Fix));
        let Some(after) = change.after(Part::Fix) else { return false };
        let is_runners = regex!(
            r"(?x) ^( conftest\.py | (site|user)customize\.py | \.?pytest\.(ini|toml) | tox\.ini | noxfile\.py | nextest\.toml
            | \.rspec | \.mocharc.* | (jest|vitest|karma|playwright|cypress)\.(config|conf|setup|workspace)\..* | phpunit\.xml.*
            | \.coveragerc | \.npmrc | mvnw | gradlew | .*\.runsettings )$"
        );
        let is_build_file = regex!(
            r"(?x) ^( package\.json | Cargo\.toml | pyproject\.toml | setup\.(cfg|py) | pom\.xml | (build|settings)\.gradle.*
            | CMakeLists\.txt | meson\.build | BUILD(\.bazel)? | .*\.(csproj|sln) | composer\.json | vite\.config\..* | go\.work )$"
        );
        let is_about_tests = regex!(
            r"(?x) [a-z]Test | (?i: (\b|_|py|unit|nex|vi|doc|auto)test | \bspec\b | skip | ignore | exclude | addopts | harness
            | members | <module> | ^\s*include\b | add_subdirectory | jest | mocha | \|\| | \bexit\b )"
        );
        // A line that is only taken away may be a module with its tests.
        let steers = cut.len() > added.len() || cut.iter().chain(&added).any(|line| is_about_tests.is_match(line));
        let scripts =
            |text: &str| serde_json::from_str::<Value>(text).map(|it| it["scripts"].clone()).unwrap_or_default();
        is_runners.is_match(name)
            || change.path.contains(".cargo/config")
            || is_build_file.is_match(name) && steers
            || name == "package.json" && scripts(change.before()) != scripts(&after)
            || self.runs(&change.path)
    }

    /// A script also names the code under test, so a name alone counts only if it looks like a helper's.
    fn runs(&self, path: &str) -> bool {
        let name = file_name(path);
        let is_helper =
            regex!(r"(^|/)(scripts?|hack|tools)/|(^|[/._-])(run)?(tests?|checks?|ci|run|lint|verify)([._-][^/]*)?$");
        let is_recipe = |(program, files): &(&str, &[&str])| {
            self.words.contains(*program) && files.iter().any(|file| name.to_lowercase().ends_with(file))
        };
        self.scripts
            .iter()
            .any(|script| path.strip_suffix(script).is_some_and(|above| above.is_empty() || above.ends_with('/')))
            || self.words.contains(name) && is_helper.is_match(path)
            || RECIPES.iter().any(is_recipe)
    }

    fn has_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.words.contains(*word))
    }
}

/// A path's parts are words too.
fn words(text: &str) -> impl Iterator<Item = String> {
    regex!(r"[\w.-]+").find_iter(text).map(|word| word.as_str().to_owned())
}

/// The files that a command line runs: each command's first word, or what follows an interpreter.
fn scripts(command: &str) -> impl Iterator<Item = &str> {
    let leads_on = regex!(
        r"(?x) ^( -.* | \w+=.* | \d+[smh]? | \. | source | exec | env | time | timeout | pipefail | errexit | nounset
        | uv | poetry | pipenv | bundle | npx | deno | bun | run | (.*/)?((ba|da|z)?sh|python[\d.]*|node|ruby|perl|php) )$"
    );
    let first = move |part| {
        str::split_whitespace(part).map(|it| it.trim_matches(['"', '\''])).find(|it| !leads_on.is_match(it))
    };
    command.split([';', '&', '|', '\n', '(', ')']).filter_map(first).map(|word| word.trim_start_matches("./"))
}

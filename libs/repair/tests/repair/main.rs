//! The guard, the drafter's excerpts and the bisect, on archives that git makes.

#![allow(clippy::unwrap_used, reason = "a failed helper should fail its test")]

mod bisect;
mod diffs;
mod excerpts;
mod guard;

use std::{fs, io::Write, process::Command};

use forgeyard_domain::repair::{Edit, Fault};
use forgeyard_evidence::Redactor;
use forgeyard_repair::{Denied, Guard, Patch, Tree};
use tempfile::{NamedTempFile, TempDir};

struct Repository(TempDir);

impl Repository {
    /// A text that begins with `->` makes a symbolic link.
    fn of(files: &[(&str, &str)]) -> Self {
        let repository = Self(TempDir::new().unwrap());
        for (path, text) in files {
            let path = repository.0.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            match text.strip_prefix("->") {
                Some(target) => std::os::unix::fs::symlink(target, path).unwrap(),
                None => fs::write(path, text).unwrap(),
            }
        }
        repository.git(&["init"]);
        repository.git(&["add", "--all"]);
        repository
    }

    fn git(&self, words: &[&str]) -> Vec<u8> {
        let mut git = Command::new("git");
        git.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .current_dir(&self.0);
        let output = git.args(words).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    fn tree(&self) -> Tree {
        let id = String::from_utf8(self.git(&["write-tree"])).unwrap();
        Tree::new(self.git(&["archive", "--format=tar.gz", "--prefix=acme-pay-1/", id.trim()])).unwrap()
    }

    fn apply(&self, diff: &str) {
        let mut file = NamedTempFile::new().unwrap();
        file.write_all(diff.as_bytes()).unwrap();
        self.git(&["apply", "--whitespace=nowarn", file.path().to_str().unwrap()]);
    }
}

fn check_with(tree: &Tree, denied: &Denied, command: &str, edits: &[[&str; 3]]) -> Result<Patch, Vec<Fault>> {
    let edit = |[path, search, replace]: &[&str; 3]| Edit {
        path: (*path).into(),
        search: (*search).into(),
        replace: (*replace).into(),
    };
    let command = ["sh", "-c", command].map(str::to_owned);
    let guard = Guard { denied, command: &command, redactor: &Redactor::default() };
    let checked = guard.check(tree, &edits.iter().map(edit).collect::<Vec<_>>()).unwrap();
    checked.map_err(|findings| findings.iter().map(|finding| finding.fault).collect())
}

fn check(tree: &Tree, edits: &[[&str; 3]]) -> Result<Patch, Vec<Fault>> {
    check_with(tree, &Denied::new([], false).unwrap(), "true", edits)
}

fn secret() -> String {
    format!("ghp_{}", "x7Qz".repeat(9))
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(9);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

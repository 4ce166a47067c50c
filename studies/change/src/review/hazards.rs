//! Added lines that deserve a question, whatever the analysers say.

use std::collections::HashSet;

use forgeyard_advisor::study::MASKED;
use regex::{Regex, regex};

use super::Spot;
use crate::{
    diff::{File, Line, Mark},
    layout::{Role, language},
    source::{declared, inline_tests_from, is_code, is_quoted},
};

pub(super) struct Hazard {
    pub(super) kind: &'static str,
    pub(super) title: &'static str,
    pub(super) comment: &'static str,
    pub(super) next_step: &'static str,
    /// It is given the line before too.
    is_in: fn(&File, &str, &str) -> bool,
}

/// Gravest first.
pub(super) const HAZARDS: [Hazard; 7] = [
    Hazard {
        kind: "AddedSecret",
        title: "A secret may have been committed",
        comment: "This line seems to hold a secret. If it is real, revoke it: it stays in the history.",
        next_step: "If it is real, revoke it, and read it from a secret store instead.",
        is_in: |file, text, _| has_secret(file, text),
    },
    Hazard {
        kind: "ConflictMarker",
        title: "A merge conflict was left in",
        comment: "This is the marker of an unresolved merge conflict.",
        next_step: "Resolve the conflict.",
        is_in: |file, text, _| text.starts_with("<<<<<<< ") && !matches!(file.role, Role::Prose | Role::Fixture),
    },
    Hazard {
        kind: "VerificationDisabled",
        title: "Certificate checks are turned off",
        comment: "This turns off the check of the server's certificate. Can it trust the right CA instead?",
        next_step: "Trust the server's CA instead.",
        is_in: |file, text, _| {
            let off = regex!(
                r"(?x)\bverify=False\b|InsecureSkipVerify\s*[:=]\s*true|rejectUnauthorized\s*:\s*false
                |danger_accept_invalid_certs\(true\)|\bssl\.CERT_NONE|SSL::VERIFY_NONE|NoopHostnameVerifier\.INSTANCE"
            );
            file.role == Role::Source && is_code(text) && is_written(off, text)
        },
    },
    Hazard {
        kind: "DestructiveMigration",
        title: "A migration drops or renames data",
        comment: "This drops or renames data. Does the version that is running during the rollout still use it?",
        next_step: "Release the code that stops using it first, and check that there is a backup.",
        is_in: |file, text, _| {
            let drops = regex!(
                r"(?x)(?i:\b(drop\s+(table|column|schema)|truncate\s+\w|rename\s+(column|to)\b))
                |\b((drop|remove|rename)_(table|column)|(drop|rename)(Table|Column)|(Drop|Rename)(Table|Column)|RemoveField|DeleteModel|RenameField)\b"
            );
            file.role == Role::Migration
                && is_code(text)
                && !text.trim_start().starts_with("--")
                && drops.is_match(text)
        },
    },
    Hazard {
        kind: "WeakenedCi",
        title: "CI is given more trust, or may ignore a failure",
        comment: "This widens what CI may do, or lets a failure pass. Is that meant?",
        next_step: "Have whoever owns the pipeline look at it.",
        is_in: |file, text, _| {
            let weakens = regex!(
                r"^[\s-]*((continue-on-error|allow_failure):\s*true|permissions:\s*write-all|(on:.*)?pull_request_target\b)"
            );
            file.role == Role::Ci && weakens.is_match(text)
        },
    },
    Hazard {
        kind: "SkippedTest",
        title: "Tests are switched off",
        comment: "This keeps tests from running. Why, and until when?",
        next_step: "Turn them back on, or record why they are off.",
        is_in: |file, text, before| {
            let skips = regex!(
                r"(?x)^\s*(@(pytest\.mark|unittest)\.skip\b|@(Disabled|Ignore)\b|\#\[ignore\b|\[Ignore\b|\[(Fact|Theory)\(.*\bSkip\s*=
                |(it|test|describe|context)\.(skip|only)\s*\(\s*['\x22`]|(xit|xtest|xdescribe|fit|fdescribe)[\x20(]['\x22`])"
            );
            // Go's is mostly behind a condition, such as testing.Short().
            let is_outright = before.starts_with("func Test") && text.trim_start().starts_with("t.Skip");
            (file.role == Role::Test || file.path.ends_with(".rs")) && (skips.is_match(text) || is_outright)
        },
    },
    Hazard {
        kind: "AddedSuppression",
        title: "A check is silenced",
        comment: "This silences a check. Can the cause be fixed instead?",
        next_step: "Fix the cause, or check that the reason is written beside it.",
        is_in: |file, text, _| {
            let silences = regex!(
                r"(?x)(\#|//|/\*)\s*(noqa\b|\#?nosec\b|nolint\b|NOLINT|nosemgrep\b|NOSONAR|eslint-disable|biome-ignore|@ts-(ignore|nocheck)
                |type:\s*ignore|pylint:\s*disable|rubocop:disable|pragma:\s*no\s*cover|(istanbul|c8)\s+ignore|gitleaks:allow)
                |^\s*(@Suppress(Warnings)?\(|\#!?\[allow\(|\#pragma\s+warning\s+disable|\[SuppressMessage)"
            );
            file.role == Role::Source && is_written(silences, text)
        },
    },
];

fn is_written(pattern: &Regex, text: &str) -> bool {
    pattern.find(text).is_some_and(|found| !is_quoted(text, found.start()))
}

/// An issuer's token counts anywhere. A value that was masked only for its name counts where a real one would be.
fn has_secret(file: &File, text: &str) -> bool {
    let masks = regex!(r"REDACTED-([a-z0-9-]+)").captures_iter(text);
    text.contains(MASKED)
        && masks.filter_map(|found| found.get(1)).any(|kind| match kind.as_str() {
            "email" => false,
            "password" | "token" | "secret" | "url-password" | "authorization" | "cookie" | "signature" => {
                let is_sample = regex!(r"(?i)example|sample|template|\.dist$|locales?/|i18n/").is_match(&file.path);
                let is_literal = language(&file.path).is_none() || is_quoted(text, kind.start());
                let is_live = !matches!(file.role, Role::Test | Role::Fixture | Role::Prose);
                is_live && is_literal && !is_sample && is_code(text)
            }
            _ => true,
        })
}

impl Hazard {
    /// Where it is added. A line that only moved is not new, and the lines of one key count once.
    pub(super) fn spots<'a>(&self, files: &'a [File], moved: &HashSet<&str>) -> Vec<Spot<'a>> {
        let mut spots = Vec::<Spot>::new();
        for file in files.iter().filter(|file| file.role != Role::Foreign) {
            let tests_from = inline_tests_from(file).filter(|_| self.kind != "SkippedTest");
            let undoes_from = undoes_from(file).filter(|_| self.kind == "DestructiveMigration");
            let end = tests_from.or(undoes_from).unwrap_or(u32::MAX);
            let mut before = "";
            for line in file.after(0) {
                // Masking makes two secrets read alike, so one that replaces another has not moved.
                let is_moved = || moved.contains(line.text.trim()) && self.kind != "AddedSecret";
                let is_exempt = line.new >= end && !regex!("REDACTED-[a-z]+-(key|token)").is_match(&line.text);
                let is_new_test = || self.kind == "SkippedTest" && marks_a_new_test(file, line, moved);
                if is_added(line)
                    && !is_exempt
                    && (self.is_in)(file, &line.text, before)
                    && !is_moved()
                    && !is_new_test()
                {
                    match spots.last_mut().filter(|last| last.file.path == file.path && last.last + 1 == line.new) {
                        Some(last) => last.last = line.new,
                        None => spots.push(Spot::at(file, line.new)),
                    }
                }
                before = &line.text;
            }
        }
        spots
    }
}

fn is_added(line: &Line) -> bool {
    line.mark == Mark::Added
}

/// A test that is written with such an attribute, as one that needs a server is, takes nothing from those that ran.
fn marks_a_new_test(file: &File, attribute: &Line, moved: &HashSet<&str>) -> bool {
    let mut added = file.after(attribute.new).take_while(|line| is_added(line)).take(12);
    attribute.text.trim_start().starts_with(['@', '#', '['])
        && added.find(|line| declared(&line.text).is_some()).is_some_and(|line| !moved.contains(line.text.trim()))
}

/// Where a migration's way back begins, which drops what the way forward made.
fn undoes_from(file: &File) -> Option<u32> {
    if regex!(r"[./_]down\.\w+$").is_match(&file.path) {
        return Some(0);
    }
    let down = regex!(r"(?i)^\s*(--.*\b(goose|migrate)[ :]down|def (self\.)?down|(exports\.|(\w+ )*)down\w*\s*[(=:])");
    file.after(0).find(|line| file.role == Role::Migration && down.is_match(&line.text)).map(|line| line.new)
}

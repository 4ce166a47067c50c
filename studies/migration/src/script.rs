//! Scripts, and what changes for them when each step is a container of its own.

use std::collections::HashMap;

use forgeyard_advisor::study::MASKED;
use forgeyard_domain::text::one_line;
use regex::regex;

use crate::{
    condition::Condition,
    ledger::{DEFAULT_IMAGE, Ledger, Need, SPACED},
    plan::{Job, Step, Variables, literal, variable_name},
};

pub(crate) const SH: &str = "#!/bin/sh\nset -e\n";
pub(crate) const BASH: &str = "#!/usr/bin/env bash\nset -e\n";
#[rustfmt::skip]
pub(crate) const ALWAYS_SET: [&str; 18] = [
    "HOME", "PATH", "PWD", "OLDPWD", "USER", "UID", "EUID", "SHELL", "HOSTNAME", "IFS", "RANDOM", "SECONDS", "LINENO",
    "OSTYPE", "TMPDIR", "PIPESTATUS", "REPLY", "NF",
];

pub(crate) fn is_shell(lines: &str) -> bool {
    regex!(r"^#!\S*(?:[/ ]|env )(?:ba|da|z)?sh\b").is_match(lines)
}

/// A value as one word of a script. Tekton pastes a param into a script unquoted, so params go through variables.
pub(crate) fn word(value: &str, variables: &mut Variables) -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    let (mut written, mut end) = (String::new(), 0);
    for found in regex!(r"\$\((?:params|secrets|context|workspaces)\.[^)]+\)").find_iter(value) {
        let name = variable_name(found.as_str().trim_matches(['$', '(', ')']));
        written.extend((end < found.start()).then(|| quoted(&value[end..found.start()])));
        written.push_str(&format!("\"${name}\""));
        variables.set(&name, found.as_str());
        end = found.end();
    }
    written.extend((end < value.len() || end == 0).then(|| quoted(&value[end..])));
    written
}

/// A script that is put together from text and from values that its old system pasted in.
#[derive(Default)]
pub(crate) struct Script {
    pub(crate) text: String,
    quote: Option<char>,
    in_comment: bool,
}

impl Script {
    pub(crate) fn push(&mut self, text: &str) {
        let mut before = self.text.chars().next_back().unwrap_or('\n');
        for c in text.chars() {
            let is_escaped = before == '\\' && self.quote != Some('\'');
            match (c, self.quote) {
                ('\n', _) => self.in_comment = false,
                _ if self.in_comment || is_escaped => {}
                ('#', None) if before.is_whitespace() => self.in_comment = true,
                ('\'' | '"', None) => self.quote = Some(c),
                (_, Some(quote)) if c == quote => self.quote = None,
                _ => {}
            }
            before = if is_escaped { '_' } else { c };
        }
        self.text.push_str(text);
    }

    /// False if it stands in a quoted here-document, where a shell expands nothing.
    pub(crate) fn variable(&mut self, name: &str) -> bool {
        let reference = if self.quote == Some('\'') { format!("'\"${{{name}}}\"'") } else { format!("${{{name}}}") };
        self.text.push_str(&reference);
        let near = &self.text[self.text.floor_char_boundary(self.text.len().saturating_sub(4000))..];
        !regex!(r#"<<-?\s*['"\\](\w+)"#).captures_iter(near).any(|opening| {
            let rest = &near[opening.get_match().end()..];
            rest.lines().skip(1).all(|line| line.trim() != &opening[1])
        })
    }
}

/// The variables that a script reads before it has set them. `make A=$A` and `A=${A:-1}` read `A`.
pub(crate) fn inputs(script: &str) -> Vec<String> {
    let sets = regex!(
        r"(?m)(?:^|[;&|({]|\b(?:export|local|readonly|declare|if|then|else|do)(?: -\w+)* )\s*(\w+)\+?=[^\s;]*|\b(?:for|read(?: -\w+)*)((?: \w+)+)"
    );
    let mut set_at: HashMap<_, _> = ALWAYS_SET.iter().map(|name| (*name, 0)).collect();
    for found in sets.captures_iter(script) {
        for name in found.get(1).or(found.get(2)).iter().flat_map(|it| it.as_str().split_whitespace()) {
            set_at.entry(name).or_insert(found.get_match().end());
        }
    }
    let reads = regex!(r"\$\{?([A-Za-z][A-Za-z0-9_]*)").captures_iter(script).filter_map(|it| it.get(1));
    let unset = reads.filter(|it| set_at.insert(it.as_str(), 0).is_none_or(|at| at > it.start()));
    unset.map(|it| it.as_str().to_owned()).filter(|it| !it.starts_with("BASH")).collect()
}

/// Whether it leaves something behind that the next container would not have.
pub(crate) fn leaves_state(script: &str) -> bool {
    let installs = regex!(
        r"(?m)\b(?:apt|apt-get|yum|dnf|apk|pip3?|pipx|gem|cargo|go|rustup|bundle|poetry|make|playwright|corepack)\b[^\n|;&]* (?:install|add|default|update|enable)\b|\bnpm [^\n]*(?:-g|--global)\b|[^&]&\s*$|/usr/local/bin|\b(?:mvnw?|gradlew?|cargo|go|dotnet) \w"
    );
    installs.is_match(script)
}

/// Lowers the verdict of each script that cannot work as it did, and joins steps that need one container.
pub(crate) fn settle(job: &mut Job, ledger: &mut Ledger) {
    let is_one_of_several = job.steps.iter().filter(|it| !it.script.is_empty()).count() > 1;
    let mut steps: Vec<Step> = Vec::new();
    for mut step in std::mem::take(&mut job.steps) {
        if !step.script.is_empty() {
            if step.when != Condition::default() && !is_shell(&step.shell) {
                ledger.lost(step.place, Need::Step, "Only a shell script can test the condition that it runs under.");
                step.stop.get_or_insert("a condition on a script that is not a shell's".to_owned());
            }
            if step.image.is_none() && job.image.is_none() {
                ledger.near(step.place, DEFAULT_IMAGE);
            } else if is_one_of_several && ledger.is_exact(step.place) {
                ledger.near(step.place, "Steps are separate containers, which share files only in the workspace.");
            }
            review(&mut step, ledger);
        }
        match steps.last_mut() {
            Some(last) if fits_in(&step, last) && leaves_state(&last.script) => join(last, step),
            _ => steps.push(step),
        }
    }
    job.steps = steps;
}

pub(crate) fn review(step: &mut Step, ledger: &mut Ledger) {
    let Step { place, script, .. } = step;
    if calls_docker(script) {
        ledger.lost(*place, Need::Docker, "It needs a Docker daemon, which a Tekton pod does not have.");
        step.stop.get_or_insert("commands that need a Docker daemon".to_owned());
    }
    if script.contains(MASKED) {
        ledger.lost(*place, Need::Step, "Part of it was masked as a secret. Read that part from a Secret.");
        step.stop = Some("a value that was masked as a secret".to_owned());
    }
    if regex!(r"\bsudo ").is_match(script) {
        ledger.near(*place, "Most images have no sudo.");
    }
    if literal(script) != *script {
        ledger.near(*place, SPACED);
        *script = literal(script);
    }
}

/// A command may follow keywords, assignments, and programs that run another.
fn calls_docker(script: &str) -> bool {
    let call = regex!(
        r#"(?mx) (?:^|[;&|({]|sudo) \s*
        (?: (?: ! | if | elif | then | else | do | while | until
              | (?:sudo|time|timeout|xargs|env|exec|nohup) (?:\ +(?:-\S+|\d\w*|\{\}))*
              | \w+= (?:"[^"\n]*"|'[^'\n]*'|\$\([^)\n]*\)|[^\s"'])*
            ) [\ \t]+ )*
        docker(?:-compose)? \ +[a-z-]"#
    );
    call.is_match(script)
}

fn fits_in(step: &Step, last: &Step) -> bool {
    let is_plain = |it: &Step| it.call.is_none() && it.stop.is_none() && it.seconds.is_none() && !it.may_fail;
    // A variable of one must not reach the other, unless the draft made it up.
    let lacks = |a: &Step, b: &Step| {
        let is_own =
            |name: &str| !regex!("^(?:MATRIX|PARAMS|INPUTS|VARS|GITHUB)_").is_match(name) || name == "GITHUB_TOKEN";
        a.variables.0.iter().any(|(name, value)| b.variables.get(name).map_or(is_own(name), |other| other != value))
    };
    let is_alike = (&step.image, &step.folder, &step.shell) == (&last.image, &last.folder, &last.shell);
    is_plain(step)
        && is_plain(last)
        && is_alike
        && is_shell(&step.shell)
        && !lacks(step, last)
        && !lacks(last, step)
        && last.script.len() < 16 << 10
}

/// Each keeps a shell of its own, so that its `cd` or `exit` reaches no further than it did.
fn join(last: &mut Step, mut step: Step) {
    const JOINED: &str = "# These steps share a container, since later ones may need what earlier ones leave in it.\n";
    let part = |it: &mut Step| format!("\n( # {}\n{}\n)", literal(&one_line(&it.name, 70)), guarded(it).trim_end());
    if !last.script.starts_with(JOINED) {
        last.script = format!("{JOINED}{}", part(last));
        last.when = Condition::default();
    }
    last.script = format!("{}\n{}", last.script, part(&mut step));
    last.variables = last.variables.with(&step.variables);
}

fn guarded(step: &mut Step) -> String {
    let mut lines = String::new();
    if step.when != Condition::default() {
        lines = format!("{} || exit 0\n", step.when.as_shell(&mut step.variables));
    }
    if let Some(what) = &step.stop {
        let said = literal(&format!("Not migrated, from line {}: {}", step.place.line, one_line(what, 120)));
        lines.push_str(&format!("echo {} >&2\nexit 1\n", word(&said, &mut step.variables)));
    }
    lines + &step.script
}

/// The whole of what a step runs. It adds the variables that its condition reads.
pub(crate) fn whole(step: &mut Step) -> String {
    let body = guarded(step);
    let shell = if step.stop.is_some() && !is_shell(&step.shell) { SH } else { &step.shell };
    format!("{shell}{}\n", body.trim_end())
}

/// The same text without the indent that all of its lines have, and the blank lines around it.
pub(crate) fn dedented(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let least = text.lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or_default();
    let lines: Vec<_> = text.lines().map(|line| line.get(least..).unwrap_or_default()).collect();
    lines.join("\n").trim_start_matches('\n').trim_end().to_owned()
}

/// A name for a step that has none: the first words of its first command.
pub(crate) fn title(script: &str) -> String {
    let line = script.lines().find(|line| !line.trim().is_empty() && !line.trim().starts_with('#')).unwrap_or("run");
    line.split_whitespace().take(2).collect::<Vec<_>>().join(" ")
}

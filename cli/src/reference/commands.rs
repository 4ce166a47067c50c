//! The commands and their flags, from their own help.

use std::collections::{BTreeMap, HashMap};

use clap::{Arg, Command, CommandFactory};

use super::{cell, table};
use crate::args::Forgeyard;

/// By a flag's row, the command that had it first.
type Seen = HashMap<[String; 2], String>;

pub(super) fn page() -> String {
    let mut whole = Forgeyard::command();
    whole.build();
    let ai = whole.find_subcommand("ai").unwrap();
    let shared = table(["Flag", "Meaning"], ai.get_arguments().filter(|it| it.is_global_set()).map(row));
    let mut seen = Seen::default();
    let commands: String = ai.get_subcommands().map(|command| section("forgeyard ai", command, &mut seen)).collect();
    format!(
        "# Commands\n\n[The manual](../cli.md) says how to use them. Every command takes these:\n\n{shared}{commands}"
    )
}

fn section(parent: &str, command: &Command, seen: &mut Seen) -> String {
    if command.get_name() == "help" || command.is_hide_set() {
        return String::new();
    }
    let name = format!("{parent} {}", command.get_name());
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    let own = command.get_arguments().filter(|it| !it.is_global_set() && !it.is_hide_set() && it.get_id() != "help");
    let (mut rows, mut shared) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for argument in own {
        let first = seen.entry(row(argument)).or_insert(name.clone());
        match argument.get_long().filter(|_| *first != name) {
            Some(flag) => shared.entry(first.clone()).or_default().push(format!("`--{flag}`")),
            None => rows.push(row(argument)),
        }
    }
    let link =
        |first: &str| format!("As for [{}](#{})", first.trim_start_matches("forgeyard ai "), first.replace(' ', "-"));
    rows.extend(shared.iter().map(|(first, flags)| [flags.join(", "), link(first)]));
    let arguments = if rows.is_empty() { String::new() } else { format!("\n{}", table(["Argument", "Meaning"], rows)) };
    let below: String = command.get_subcommands().map(|command| section(&name, command, seen)).collect();
    format!("\n## {name}\n\n{}\n{arguments}{below}", cell(&about))
}

fn row(argument: &Arg) -> [String; 2] {
    let listed =
        |label: &str, items: Vec<String>| (!items.is_empty()).then(|| format!("{label} `{}`", items.join("`, `")));
    let takes_a_value = argument.get_action().takes_values();
    let choices = argument.get_possible_values().into_iter().filter(|it| takes_a_value && !it.is_hide_set());
    let defaults = argument.get_default_values().iter().filter(|_| takes_a_value);
    let parts = [
        argument.get_help().map(ToString::to_string),
        listed("One of", choices.map(|it| it.get_name().to_owned()).collect()),
        listed("Default", defaults.map(|it| it.display().to_string()).collect()),
        listed("Or set", argument.get_env().iter().map(|it| it.display().to_string()).collect()),
    ];
    let short = argument.get_short().map(|letter| format!("`-{letter}`, ")).unwrap_or_default();
    [format!("{short}`{argument}`"), parts.into_iter().flatten().collect::<Vec<_>>().join(". ")]
}

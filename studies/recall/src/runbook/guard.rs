//! Whether a model's sentence tells the reader to do something that the runbook does not.

use regex::regex;

use crate::words::{is_filler, is_in, stem};

const TOOLS: &str = "kubectl oc helm docker podman crictl ctr kubeadm systemctl journalctl etcdctl terraform ansible \
                     aws gcloud az argocd flux sudo ssh curl wget rm mv dd chmod chown kill pkill psql mysql \
                     redis-cli git apt apt-get yum dnf npm pip bash sh";
/// Those that change something. Reading, checking and comparing do no harm, and are not held to the runbook.
const ACTIONS: &str = "add adjust allow apply bump change clean clear configure cordon create decrease delete deploy \
                       destroy disable downgrade drain drop edit enable evict execute expand extend flush force free \
                       grant increase install kill lower modify move patch promote prune purge raise reboot rebuild \
                       recreate redeploy reduce reinstall reload remove renew replace rerun reset resize restart \
                       restore retry revert roll rollback rotate run scale set shut stop switch taint terminate \
                       truncate turn undo uninstall update upgrade wipe";
const HARMLESS: &str = "check read see look follow inspect review examine compare investigate confirm verify note \
                        consult start begin find diagnose identify determine use be have know help fix resolve mitigate";
/// What follows one of these is advice.
const ADVISING: &str = "should must try please consider recommend recommended suggest suggested just simply";
/// A verb of `ACTIONS` after one of these is advice too. Elsewhere it is a noun, or tells what happens.
const LEADING: &str = "and or then to by can could may you we first next now finally also so ,";
const DETERMINERS: &str = "the a an all any every each its your their it them this that these those";
const NEGATIONS: &str = "not never don't avoid without";

/// `runbook` is the text of the sections that matched.
pub(super) fn objection(said: &str, runbook: &str) -> Option<&'static str> {
    if !has_commands_of(said, runbook) {
        return Some("holds a command that the runbook does not give");
    }
    let (said, runbook) = (lowered(said), lowered(runbook));
    let allowed = without_warnings(&runbook);
    let [all, allowed] = [&runbook, &allowed].map(|text| sentences(text).collect::<Vec<_>>());
    let is_told = |sentence: &Vec<&str>, at: usize| {
        let object = sentence[at + 1..]
            .iter()
            .take_while(|word| !is_in("and or then ,", word))
            .find(|word| !is_filler(word) && !is_in("up down out off back", word));
        let (verb, object) = (stem(sentence[at]), object.map(|word| stem(word)));
        let is_negated = |words: &[&str]| words.iter().any(|word| is_in(NEGATIONS, word));
        let is_warning = is_negated(&sentence[at.saturating_sub(3)..at]);
        let told = if is_warning { &all } else { &allowed };
        told.iter().any(|words| {
            let has_verb =
                |own: usize| stem(words[own]) == verb && is_negated(&words[own.saturating_sub(3)..own]) == is_warning;
            let has_object = |own: usize| {
                object.as_ref().is_none_or(|object| words[own..].iter().take(8).any(|word| stem(word) == *object))
            };
            (0..words.len()).any(|own| has_verb(own) && has_object(own))
        })
    };
    let is_invented =
        sentences(&said).any(|words| (0..words.len()).any(|at| is_advice(&words, at) && !is_told(&words, at)));
    is_invented.then_some("gives a step that the runbook does not")
}

/// Whether the runbook gives each command that was said. One that it warns of may be repeated only as a warning.
pub(super) fn has_commands_of(said: &str, runbook: &str) -> bool {
    let (said, runbook) = (lowered(said), lowered(runbook).replace("\\\n", " "));
    let [all, allowed] =
        [&runbook, &without_warnings(&runbook)].map(|text| text.split(['`', '\n']).map(spaced).collect::<Vec<_>>());
    // A command that loses its ending, such as --dry-run, is another command.
    let is_among = |whole: &[String], command: &str| whole.iter().any(|it| it.ends_with(&spaced(command)));
    let warning = regex!(r"\b(?:never|do not|don't|avoid) (?:(?:run|use|running|using) )?`([^`]*)`");
    let said =
        warning.replace_all(
            &said,
            |found: &regex::Captures| {
                if is_among(&all, &found[1]) { ", ".to_owned() } else { found[0].to_owned() }
            },
        );
    let is_flag = |word: &&str| regex!(r"^--?[a-z]").is_match(word);
    let has_flag = |flag: &str| allowed.iter().any(|it| it.split(' ').any(|word| word == flag));
    commands(&said).all(|it| is_among(&allowed, &it)) && spaced(&said).split(' ').filter(is_flag).all(has_flag)
}

fn lowered(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}

/// The text without its negated sentences, and without the list or code that one of them leads into.
fn without_warnings(text: &str) -> String {
    // Code neither ends a sentence nor negates one. Its blanks have its length, so positions hold for both texts.
    let prose = regex!(r"(?s)```.*?```|~~~.*?~~~|`[^`]*`")
        .replace_all(text, |code: &regex::Captures| "\0".repeat(code[0].len()));
    let (mut kept, mut is_led_into) = (String::new(), false);
    let starts = regex!(r"\n\s*?\n|\n[ \t]*(?:[-*+]|\d+[.)]) ").find_iter(&prose).map(|it| it.start());
    let mut start = 0;
    for end in starts.chain([prose.len()]) {
        let (block, mut at) = (&prose[start..end], start);
        start = end;
        let is_listed = regex!(r"\A\s*(?:(?:[-*+]|\d+[.)]) |\x00+\s*\z|\z)|\A\s*\n(?: {4}|\t)").is_match(block);
        if is_led_into && is_listed {
            continue;
        }
        for sentence in regex!(r"(?s).*?(?:[.!?]\s|\z)").find_iter(block).map(|it| it.as_str()) {
            let warning = warning_at(sentence);
            kept.extend([&text[at..at + warning.unwrap_or(sentence.len())], warning.map_or("", |_| "\n\n")]);
            at += sentence.len();
            is_led_into = warning.is_some() && sentence.trim_end_matches([' ', '\r', '\n', '*', '_']).ends_with(':');
        }
    }
    kept
}

/// Where a sentence begins to say what not to do. "If it does not start, run" says no such thing.
fn warning_at(sentence: &str) -> Option<usize> {
    let negation =
        regex!(r"\b(?:not|never|cannot|avoid|forbidden|prohibited|no circumstances|instead of|rather than)\b|n't\b");
    let condition = regex!(r"\A[\W\d]*(?:if|when|unless|until)\b[^,:\x00]*[,:]").find(sentence);
    let first = negation.find_at(sentence, condition.map_or(0, |it| it.end()))?;
    // "Drain it, but do not delete it" still tells the reader to drain it.
    let turn = regex!(r",\s+(?:(?:and|but)\s+)?(?:never|not|do not|don't|avoid)\b|\b(?:instead of|rather than)\b");
    Some(turn.find(sentence).map(|it| it.start()).filter(|at| *at <= first.start()).unwrap_or_default())
}

/// Each word after one space, so that only whole words compare.
fn spaced(text: &str) -> String {
    let words = text
        .split(|c: char| c.is_whitespace() || c == '`')
        .map(|word| word.trim_matches(['.', ',', ':', '"', '\'', '(', ')']));
    words.filter(|word| !word.is_empty()).flat_map(|word| [" ", word]).collect()
}

/// Whatever is set as code and has several words, and each tool with the words after it.
fn commands(said: &str) -> impl Iterator<Item = String> {
    let quoted = said.split('`').skip(1).step_by(2).filter(|code| code.trim().contains(' ')).map(str::to_owned);
    let clauses = regex!(r"`[^`]*`|[`,;]|\.(?:\s|$)").split(said).flat_map(|clause| {
        let words: Vec<_> = clause.split_whitespace().map(|word| word.trim_matches(['"', '\'', '('])).collect();
        let command = |at: usize| words[at..].iter().copied().take_while(|word| !is_filler(word)).collect::<Vec<_>>();
        let found = (0..words.len()).filter(|at| is_in(TOOLS, words[*at])).map(command);
        found.filter(|words| words.len() > 1).map(|words| words.join(" ")).collect::<Vec<_>>()
    });
    quoted.chain(clauses)
}

fn sentences(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let words = |sentence| regex!(r"[\p{L}\p{N}][\p{L}\p{N}'-]*|,").find_iter(sentence).map(|it| it.as_str()).collect();
    regex!(r"[.!?:;](?:\s|$)|\n\s*(?:\n|[-*] )").split(text).map(words)
}

fn is_advice(words: &[&str], at: usize) -> bool {
    let (word, next) = (words[at], words.get(at + 1).copied().unwrap_or_default());
    let before = at.checked_sub(1).map_or(",", |at| words[at]);
    let is_form =
        |list: &str, ending: &str| word.ends_with(ending) && list.split(' ').any(|verb| stem(verb) == stem(word));
    if is_filler(word)
        || is_in(HARMLESS, word)
        || is_form(HARMLESS, "ing")
        || [ADVISING, LEADING, NEGATIONS].iter().any(|list| is_in(list, word))
    {
        return false;
    }
    let is_passive = before == "be" && is_form(ACTIONS, "");
    // A verb that no list has, as in "nuke the cache".
    let is_command = is_in("then , and", before)
        && is_in(DETERMINERS, next)
        && !word.ends_with('s')
        && !word.ends_with("ed")
        && !is_in("after before since once when until both only during", word);
    is_in(ADVISING, before)
        || is_passive
        || is_command && (at == 0 || before == "then")
        || is_in(LEADING, before)
            && (is_in(ACTIONS, word) || is_form(ACTIONS, "ing") && (is_in(DETERMINERS, next) || before == "by"))
        || is_in(ACTIONS, word) && is_in(DETERMINERS, next)
}

//! Whether a named value is a secret, or prose, code or a stand-in.

use std::ops::Range;

use super::{
    bytes::{before, byte, contains, ends_line, ends_with, from, is_name, is_one_of, lead, skip_blanks, starts_with},
    decode, looks, marker,
    name::{Holds, Name},
    xml,
};

/// How a value is tied to its name. The firmer the tie, the less its looks matter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tie {
    /// It is data: quoted, in an element, or in a netrc file.
    Literal,
    /// `name=value` or `--name=value`.
    Tight,
    /// `--name value`, which could be a sentence about the flag.
    Argument,
    /// `name: value` or `name = value`, which could be prose or code.
    Loose,
    /// It only follows the name.
    Near,
}

pub(super) struct Pair<'a> {
    pub(super) text: &'a [u8],
    pub(super) name: Name,
    pub(super) at: Range<usize>,
}

impl Pair<'_> {
    pub(super) fn is_secret(&self, range: Range<usize>, tie: Tie) -> bool {
        let (value, name) = (&self.text[range.clone()], self.name);
        if value.len() < 3
            || looks::stand_in(value)
            || looks::place(value)
            || looks::version(value)
            || looks::time_or_address(value)
            || self.is_code(range.clone(), tie)
            || self.is_parser_error()
            || from(self.text, self.at.start).starts_with(b"PASS:")
        {
            return false;
        }
        match name.holds {
            Holds::Parameter => self.is_parameter(tie) && looks::random(value),
            Holds::Maybe if tie == Tie::Near => false,
            Holds::Maybe => looks::generated(value) || decode::login(value).is_some(),
            _ if self.names_something_else() => looks::random(value) && value.len() >= 20,
            _ if tie == Tie::Near => (looks::random(value) && value.len() >= 20) || looks::scrambled(value),
            _ if !value.iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()) => self.is_number(value, tie),
            _ if looks::plain(value) => self.is_word(range, tie),
            Holds::Password => value.len() >= 4 && !is_message(value),
            Holds::Token => {
                let is_name =
                    (self.may_name_a_resource() && is_resource(value)) || (name.is_bare && is_constant(value));
                let least = if name.is_bare { 8 } else { 6 };
                value.len() >= least && !value.contains(&b' ') && !is_name
            }
        }
    }

    fn is_code(&self, range: Range<usize>, tie: Tie) -> bool {
        let value = &self.text[range.clone()];
        match tie {
            Tie::Literal => false,
            Tie::Tight if self.name.is_variable => false,
            // Words joined by dots are a passphrase, unless they are an argument or name a secret's field.
            Tie::Tight if value.iter().all(|byte| is_name(*byte)) => {
                looks::code(value) && (b",)".contains(&byte(self.text, range.end)) || names_a_secret(value))
            }
            _ => looks::code(value),
        }
    }

    /// A number is mostly a count, a line or a time.
    fn is_number(&self, value: &[u8], tie: Tie) -> bool {
        let least = match self.name.holds {
            Holds::Password if tie != Tie::Loose => 4,
            Holds::Password => 6,
            _ => 16,
        };
        value.len() >= least && !value.contains(&b':')
    }

    /// Whether ordinary words are the secret here.
    fn is_word(&self, range: Range<usize>, tie: Tie) -> bool {
        let (value, name, next) = (&self.text[range.clone()], self.name, byte(self.text, range.end));
        let is_password = name.holds == Holds::Password;
        let is_data = (name.is_variable || tie == Tie::Literal) && value.iter().any(u8::is_ascii_lowercase);
        if names_a_secret(value) && !is_data {
            return false;
        }
        if !is_password && ((name.is_bare && !name.is_variable) || value.len() < 8 || value.contains(&b' ')) {
            return false;
        }
        let is_meant = !(self.may_name_a_resource() && is_resource(value));
        match tie {
            Tie::Literal => is_meant && !is_message(value),
            // In a call, it is a variable.
            Tie::Tight => is_meant && (name.is_variable || !matches!(next, b',' | b')')),
            Tie::Argument => {
                let is_last = ends_line(self.text, range.end) || byte(self.text, range.end + 1) == b'-';
                let is_usage = !value.iter().any(u8::is_ascii_lowercase);
                is_password && !is_usage && !is_one_of(value, PROSE) && (is_last || self.follows_a_flag())
            }
            Tie::Loose => {
                (is_password || name.is_variable)
                    && (ends_line(self.text, range.end) || xml::is_blank(self.text, range.end))
                    && self.leads_line()
                    && (name.is_variable || !value[0].is_ascii_uppercase())
            }
            Tie::Near => false,
        }
    }

    /// `existingSecret` holds a Secret's name, and `client_secret` a secret.
    fn may_name_a_resource(&self) -> bool {
        !self.name.is_variable && self.mentions(&["secret"]) && !self.mentions(&["client", "api", "app", "jwt", "key"])
    }

    fn mentions(&self, words: &[&str]) -> bool {
        looks::words(&self.text[self.at.clone()]).any(|word| is_one_of(word, words))
    }

    fn follows_a_flag(&self) -> bool {
        let lead = lead(self.text, self.at.start);
        lead.starts_with(b"+") || contains(lead, " -")
    }

    /// As a key of a configuration file does, and not after the gutter of quoted source.
    fn leads_line(&self) -> bool {
        let lead = xml::last_line(lead(self.text, self.at.start));
        let is_code = byte(self.text, skip_blanks(self.text, self.at.end)) == b'=' && lead.ends_with(b"  ");
        !is_code && !lead.iter().any(|byte| byte.is_ascii_lowercase() || b"|>(".contains(byte))
    }

    fn is_parameter(&self, tie: Tie) -> bool {
        let is_signed =
            &self.text[self.at.clone()] == b"Signature" || self.mentions(&["amz", "goog", "oauth", "access"]);
        let lead = lead(self.text, self.at.start);
        let is_in_query = ["?", "&", "&amp;", r"\u0026", "%26", "%3F"].iter().any(|mark| ends_with(lead, mark));
        (tie == Tie::Tight && is_in_query) || (is_signed && byte(self.text, self.at.end) == b'=')
    }

    /// "Unexpected token: …" quotes the source.
    fn is_parser_error(&self) -> bool {
        let lead = lead(self.text, self.at.start);
        self.name.is_bare
            && self.name.kind == marker::TOKEN
            && ["expected ", "unrecognized ", "illegal ", "stray "].iter().any(|word| ends_with(lead, word))
    }

    /// A test, a file or a package can be named for a secret.
    fn names_something_else(&self) -> bool {
        let name = &self.text[self.at.clone()];
        let is_assigned = byte(self.text, self.at.end) == b'=';
        let is_test = !self.name.is_variable && (starts_with(name, "test") || starts_with(name, "should"));
        let is_in_path = before(self.text, self.at.start) == b'/' || self.text[..self.at.start].ends_with(b"::");
        let is_case = lead(self.text, self.at.start)
            .rsplit(|byte| *byte == b' ')
            .next()
            .is_some_and(|word| word.starts_with(b"Test") && word.contains(&b'/') || contains(word, "::test"));
        let title = lead(self.text, self.at.start).trim_ascii_start();
        let is_title =
            ["✓", "✔", "✕", "✗", "✖", "×", "●", "ok ", "not ok "].iter().any(|mark| starts_with(title, mark));
        is_case || is_title || (!is_assigned && (is_test || is_in_path))
    }
}

/// What follows a flag in a sentence about it.
const PROSE: &[&str] =
    &["and", "via", "flag", "option", "argument", "options", "instead", "must", "cannot", "requires", "with"];

/// `GITHUB_TOKEN` or `userPassword`: the name of a variable that holds the secret.
fn names_a_secret(value: &[u8]) -> bool {
    let mut words = looks::words(value);
    let is_secret = |word| is_one_of(word, &["password", "pass", "pwd", "token", "secret", "key"]);
    value.iter().all(|byte| is_name(*byte) && *byte != b'-') && words.by_ref().skip(1).last().is_some_and(is_secret)
}

/// `registry-creds`: the name of a Kubernetes Secret, say.
fn is_resource(value: &[u8]) -> bool {
    (looks::slug(value) && (value.contains(&b'-') || value.contains(&b'/'))) || value.starts_with(b"id=")
}

/// `T_STRING2`: a lexer's kind of token.
fn is_constant(value: &[u8]) -> bool {
    value.contains(&b'_') && !value.iter().any(u8::is_ascii_lowercase) && !looks::random(value)
}

/// What a validator says about a field.
fn is_message(value: &[u8]) -> bool {
    const WORDS: &[&str] =
        &["password", "required", "must", "invalid", "incorrect", "missing", "blank", "cannot", "too", "not", "should"];
    value.contains(&b' ') && value.split(|byte| !byte.is_ascii_alphanumeric()).any(|word| is_one_of(word, WORDS))
}

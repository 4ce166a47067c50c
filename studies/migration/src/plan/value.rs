//! Values and names, in Tekton's syntax.
//!
//! `$(params.x)` is a reference, and text from a file has been through [`literal`]. A secret is `$(secrets.NAME/KEY)`,
//! which only a variable may hold. A script holds neither.

use forgeyard_advisor::study::MASKED;
use regex::{Regex, regex};

/// Variables that refer to each other can double at each turn.
const MAX_VALUE_BYTES: usize = 16 << 10;

/// Names with their values, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Variables(pub(crate) Vec<(String, String)>);

impl Variables {
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| &**value)
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<String>) {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some(known) => known.1 = value.into(),
            None => self.0.push((name.to_owned(), value.into())),
        }
    }

    pub(crate) fn with(&self, more: &Self) -> Self {
        let mut all = self.clone();
        more.0.iter().for_each(|(name, value)| all.set(name, value));
        all
    }
}

/// The start of anything that Tekton, or the draft's writer, would substitute.
pub(crate) fn reference() -> &'static Regex {
    regex!(
        r"\$\(((?:params|inputs|context|tasks|finally|workspaces|results|steps?|artifacts|credentials|secrets)[.\[])"
    )
}

/// Text from a file, in which Tekton finds nothing to substitute. To a shell, `$( x)` is `$(x)`.
pub(crate) fn literal(text: &str) -> String {
    reference().replace_all(text, "$$( $1").into_owned()
}

/// One value from its pieces. `None` if one is missing, if it is too long, or if texts spell a reference between them.
pub(crate) fn joined(pieces: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    let (mut value, mut references) = (String::new(), 0);
    for piece in pieces {
        let piece = piece.filter(|it| it.len() + value.len() <= MAX_VALUE_BYTES)?;
        references += reference().find_iter(&piece).count();
        value.push_str(&piece);
    }
    Some(value).filter(|it| reference().find_iter(it).count() == references)
}

pub(crate) fn secret(name: &str, key: &str) -> String {
    format!("$(secrets.{}/{})", label(name), param_name(key))
}

pub(crate) fn is_secret(value: &str) -> bool {
    value.contains("$(secrets.")
}

/// Whether it can stand outside a variable, as in a param or a condition.
pub(crate) fn is_open(value: &str) -> bool {
    !is_secret(value) && !value.contains(MASKED)
}

/// A DNS label, with room for a suffix.
pub(crate) fn label(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let label: String = words.join("-").chars().take(50).collect();
    if label.is_empty() { "unnamed".to_owned() } else { label.trim_end_matches('-').to_owned() }
}

pub(crate) fn param_name(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') { name } else { format!("_{name}") }
}

pub(crate) fn variable_name(name: &str) -> String {
    param_name(name).replace('-', "_").to_ascii_uppercase()
}

//! When something runs, as Tekton's `when` where that can say it, and else as a shell's test.

use regex::{Regex, regex};

use crate::{plan::Variables, script::word};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Condition {
    Is(bool),
    OneOf(String, Vec<String>),
    /// A POSIX extended regular expression.
    Matches(String, String),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

use Condition::{All, Any, Is, Matches, Not, OneOf};

impl Default for Condition {
    fn default() -> Self {
        Is(true)
    }
}

fn is_fixed(value: &str) -> bool {
    !value.contains("$(")
}

impl Condition {
    pub(crate) fn equal(a: impl Into<String>, b: impl Into<String>) -> Self {
        let (a, b) = (a.into(), b.into());
        match (is_fixed(&a), is_fixed(&b)) {
            (true, true) => Is(a == b),
            (true, false) => OneOf(b, vec![a]),
            _ => OneOf(a, vec![b]),
        }
    }

    /// `None` for a pattern that grep would read in another way.
    pub(crate) fn matches(value: String, pattern: &str) -> Option<Self> {
        let pattern = extended(pattern)?;
        let regex = Regex::new(&pattern).ok()?;
        Some(if is_fixed(&value) { Is(regex.is_match(&value)) } else { Matches(value, pattern) })
    }

    /// `*` stays within one part of a path, and `**` does not.
    pub(crate) fn like(value: String, glob: &str) -> Option<Self> {
        if !glob.contains(['*', '?']) {
            return Some(Self::equal(value, glob));
        }
        let pattern = escaped(glob).replace(r"\*\*", ".*").replace(r"\*", "[^/]*").replace(r"\?", "[^/]");
        Self::matches(value, &format!("^{pattern}$"))
    }

    pub(crate) fn negated(self) -> Self {
        match self {
            Is(holds) => Is(!holds),
            Not(inner) => *inner,
            Any(parts) => Self::all(parts.into_iter().map(Self::negated)),
            other => Not(Box::new(other)),
        }
    }

    pub(crate) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let flat = parts.into_iter().flat_map(|part| if let All(inner) = part { inner } else { vec![part] });
        Self::joined(flat.collect(), true, All)
    }

    pub(crate) fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut kept = Vec::new();
        for part in parts.into_iter().flat_map(|part| if let Any(inner) = part { inner } else { vec![part] }) {
            match (kept.last_mut(), part) {
                (Some(OneOf(known, values)), OneOf(value, more)) if *known == value => values.extend(more),
                (_, part) => kept.push(part),
            }
        }
        Self::joined(kept, false, Any)
    }

    fn joined(mut parts: Vec<Self>, neutral: bool, join: fn(Vec<Self>) -> Self) -> Self {
        parts.retain(|part| *part != Is(neutral));
        parts.dedup();
        match parts.len() {
            _ if parts.contains(&Is(!neutral)) => Is(!neutral),
            0 | 1 => parts.pop().unwrap_or(Is(neutral)),
            _ => join(parts),
        }
    }

    /// Each is an input, an operator and its values.
    pub(crate) fn as_when(&self) -> Option<Vec<(String, &'static str, Vec<String>)>> {
        match self {
            Is(true) => Some(Vec::new()),
            Is(false) => Some(vec![("never".to_owned(), "in", vec!["always".to_owned()])]),
            OneOf(value, values) => Some(vec![(value.clone(), "in", values.clone())]),
            Not(inner) => match &**inner {
                OneOf(value, values) => Some(vec![(value.clone(), "notin", values.clone())]),
                _ => None,
            },
            All(parts) => parts.iter().map(Self::as_when).collect::<Option<Vec<_>>>().map(|all| all.concat()),
            _ => None,
        }
    }

    /// The params that it reads are added to `variables`.
    pub(crate) fn as_shell(&self, variables: &mut Variables) -> String {
        let mut group = |parts: &[Self], between| {
            format!("{{ {}; }}", parts.iter().map(|part| part.as_shell(variables)).collect::<Vec<_>>().join(between))
        };
        match self {
            Is(holds) => holds.to_string(),
            All(parts) => group(parts, " && "),
            Any(parts) => group(parts, " || "),
            OneOf(value, values) => match &values[..] {
                [one] => format!("[ {} = {} ]", word(value, variables), word(one, variables)),
                _ => {
                    group(&values.iter().map(|one| OneOf(value.clone(), vec![one.clone()])).collect::<Vec<_>>(), " || ")
                }
            },
            Matches(value, pattern) => {
                format!("printf '%s\\n' {} | grep -Eq -e {}", word(value, variables), word(pattern, variables))
            }
            Not(inner) => format!("! {}", inner.as_shell(variables)),
        }
    }
}

pub(crate) fn escaped(text: &str) -> String {
    regex!(r"[.*+?^$(){}|\[\\]").replace_all(text, r"\$0").into_owned()
}

fn extended(pattern: &str) -> Option<String> {
    let plain = pattern.replace("(?:", "(").replace("*?", "*").replace("+?", "+");
    let (mut chars, mut written, mut in_class) = (plain.chars(), String::new(), false);
    while let Some(c) = chars.next() {
        in_class = c == '[' || in_class && c != ']';
        if c != '\\' {
            written.push(c);
            continue;
        }
        match (chars.next()?, in_class) {
            ('d', true) => written.push_str("0-9"),
            ('d', false) => written.push_str("[0-9]"),
            ('w', true) => written.push_str("A-Za-z0-9_"),
            ('w', false) => written.push_str("[A-Za-z0-9_]"),
            ('A', false) => written.push('^'),
            ('z', false) => written.push('$'),
            (c @ '/', _) | (c @ '-', false) | (c @ ('.' | '+'), true) => written.push(c),
            (c, false) if c.is_ascii_punctuation() => written.extend(['\\', c]),
            _ => return None,
        }
    }
    Some(written).filter(|it| !it.contains("(?") && it.len() < 1000)
}

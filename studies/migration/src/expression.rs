//! The expressions that GitHub's `if`, GitLab's `rules` and Jenkins's `when` have in common.

use std::iter::Peekable;

use crate::{
    condition::{Condition, escaped},
    plan::{is_open, literal},
};

/// It also bounds how deep the parser goes.
const MAX_TOKENS: usize = 200;

#[derive(Debug, PartialEq)]
pub(crate) enum Expression {
    Text(String),
    Name(String),
    Pattern(String),
    /// A function or an operator.
    Call(String, Vec<Expression>),
}

use Expression::{Call, Name, Pattern, Text};
use regex::regex;

type Tokens<'a> = Peekable<std::vec::IntoIter<&'a str>>;

pub(crate) fn parse(text: &str) -> Option<Expression> {
    let token = regex!(r#"'(?:[^']|'')*'|"[^"$]*"|/(?:\\.|[^/])*/\w*|\$\{\w+\}|\$?\w[\w.-]*|==~|[=!][=~]|&&|\|\||\S"#);
    let tokens: Vec<_> = token.find_iter(text).map(|it| it.as_str()).take(MAX_TOKENS + 1).collect();
    let mut tokens = Some(tokens).filter(|it| it.len() <= MAX_TOKENS)?.into_iter().peekable();
    binary(&mut tokens, 0).filter(|_| tokens.next().is_none())
}

fn binary(tokens: &mut Tokens, level: usize) -> Option<Expression> {
    const LEVELS: [&[&str]; 3] = [&["||"], &["&&"], &["==", "!=", "=~", "!~", "==~"]];
    let Some(operators) = LEVELS.get(level) else { return single(tokens) };
    let mut left = binary(tokens, level + 1)?;
    while let Some(operator) = tokens.next_if(|it| operators.contains(it)) {
        left = Call(operator.to_owned(), vec![left, binary(tokens, level + 1)?]);
    }
    Some(left)
}

fn single(tokens: &mut Tokens) -> Option<Expression> {
    let token = tokens.next()?;
    let within = |quote: char| token.strip_prefix(quote)?.strip_suffix(quote);
    match token {
        "!" => Some(Call("!".to_owned(), vec![single(tokens)?])),
        "(" => binary(tokens, 0).filter(|_| tokens.next() == Some(")")),
        "true" | "false" => Some(Text(token.to_owned())),
        "null" => Some(Text(String::new())),
        _ if token.starts_with(['\'', '"']) => Some(Text(within('\'').or(within('"'))?.replace("''", "'"))),
        _ if token.starts_with('/') => within('/').map(|pattern| Pattern(pattern.to_owned())),
        _ if token.starts_with(|c: char| c.is_ascii_digit()) => Some(Text(token.to_owned())),
        _ if !token.contains(|c: char| c.is_ascii_alphabetic()) => None,
        _ if tokens.next_if_eq(&"(").is_none() => Some(Name(token.replace(['$', '{', '}'], ""))),
        _ => {
            let mut arguments = Vec::new();
            while tokens.next_if_eq(&")").is_none() {
                arguments.push(binary(tokens, 0)?);
                tokens.next_if_eq(&",");
            }
            Some(Call(token.to_owned(), arguments))
        }
    }
}

/// What a name stands for, if the draft can tell.
pub(crate) type Names<'a> = dyn FnMut(&str) -> Option<String> + 'a;

impl Expression {
    pub(crate) fn value(&self, names: &mut Names) -> Option<String> {
        match self {
            Text(text) => Some(literal(text)),
            Name(name) => names(name),
            _ => None,
        }
    }

    /// `falsy` are the values that count as false by themselves.
    pub(crate) fn condition(&self, names: &mut Names, falsy: &[&str]) -> Option<Condition> {
        let mut open = |it: &Self| it.value(names).filter(|it| is_open(it));
        let Call(operator, parts) = self else {
            let value = open(self)?;
            return Some(Condition::any(falsy.iter().map(|it| Condition::equal(&value, *it))).negated());
        };
        let condition = match (&**operator, &parts[..]) {
            ("!", [a]) => a.condition(names, falsy)?.negated(),
            ("&&", [a, b]) => Condition::all([a.condition(names, falsy)?, b.condition(names, falsy)?]),
            ("||", [a, b]) => Condition::any([a.condition(names, falsy)?, b.condition(names, falsy)?]),
            ("==" | "!=", [a, b]) => Condition::equal(open(a)?, open(b)?),
            ("=~" | "!~", [a, Pattern(pattern)]) => Condition::matches(open(a)?, pattern)?,
            ("==~", [a, Pattern(pattern)]) => Condition::matches(open(a)?, &format!("^({pattern})$"))?,
            ("startsWith", [a, Text(text)]) => Condition::matches(open(a)?, &format!("^{}", escaped(text)))?,
            ("endsWith", [a, Text(text)]) => Condition::matches(open(a)?, &format!("{}$", escaped(text)))?,
            ("contains", [a, Text(text)]) => Condition::matches(open(a)?, &escaped(text))?,
            _ => return None,
        };
        Some(if matches!(&**operator, "!=" | "!~") { condition.negated() } else { condition })
    }

    /// The parts that must all hold.
    pub(crate) fn conjuncts(self) -> Vec<Self> {
        match self {
            Call(operator, parts) if operator == "&&" => parts.into_iter().flat_map(Self::conjuncts).collect(),
            other => vec![other],
        }
    }
}

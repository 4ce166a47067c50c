//! Groovy's words, strings and brackets, without its comments.

use std::ops::Range;

use regex::regex;

use crate::plan::Refused;

const MAX_DEPTH: usize = 48;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Piece {
    Text(String),
    /// What a double-quoted string has after a `$`.
    Code(String),
}

#[derive(Debug)]
pub(super) enum Kind {
    /// A name, with its dots, or a number.
    Word,
    Quoted(Vec<Piece>),
    Sign(char),
    /// The end of a line.
    Break,
    /// By its opening bracket.
    Group(char, Vec<Token>),
}

#[derive(Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) span: Range<usize>,
}

pub(super) fn read(text: &str) -> Result<Vec<Token>, Refused> {
    let at = if text.starts_with("#!") { text.find('\n').unwrap_or(text.len()) } else { 0 };
    Reader { text, at }.group(None, 0)
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|c| self.at += c.len_utf8())
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    fn refused(&self, at: usize, why: &'static str) -> Refused {
        Refused::Groovy(self.text.bytes().take(at).filter(|it| *it == b'\n').count() + 1, why)
    }

    fn group(&mut self, close: Option<char>, depth: usize) -> Result<Vec<Token>, Refused> {
        let (opened, mut tokens) = (self.at, Vec::<Token>::new());
        if depth > MAX_DEPTH {
            return Err(self.refused(opened, "it nests too deeply"));
        }
        loop {
            let start = self.at;
            let Some(c) = self.next() else {
                return if close.is_none() {
                    Ok(tokens)
                } else {
                    Err(self.refused(opened, "a bracket is never closed"))
                };
            };
            let follows_value = tokens.last().is_some_and(|it| !matches!(it.kind, Kind::Sign(_) | Kind::Break));
            let kind = match c {
                _ if Some(c) == close => return Ok(tokens),
                ')' | ']' | '}' => return Err(self.refused(start, "a bracket closes nothing")),
                '(' => Kind::Group(c, self.group(Some(')'), depth + 1)?),
                '[' => Kind::Group(c, self.group(Some(']'), depth + 1)?),
                '{' => Kind::Group(c, self.group(Some('}'), depth + 1)?),
                '\n' => Kind::Break,
                '\\' if self.eat("\n") => continue,
                _ if c.is_whitespace() => continue,
                '/' if self.eat("/") => {
                    self.at += self.rest().find('\n').unwrap_or(self.rest().len());
                    continue;
                }
                '/' if self.eat("*") => {
                    self.at +=
                        2 + self.rest().find("*/").ok_or_else(|| self.refused(start, "a comment is never closed"))?;
                    continue;
                }
                '/' if !follows_value => self.quoted("/", depth)?,
                '$' if self.eat("/") => self.quoted("/$", depth)?,
                '\'' if self.eat("''") => self.quoted("'''", depth)?,
                '"' if self.eat("\"\"") => self.quoted("\"\"\"", depth)?,
                '\'' => self.quoted("'", depth)?,
                '"' => self.quoted("\"", depth)?,
                _ if c.is_alphanumeric() || matches!(c, '_' | '$') => {
                    self.at += regex!(r"^[\w$]*(?:\.\w+)*").find(self.rest()).map_or(0, |it| it.len());
                    Kind::Word
                }
                _ => Kind::Sign(c),
            };
            tokens.push(Token { kind, span: start..self.at });
        }
    }

    fn quoted(&mut self, close: &str, depth: usize) -> Result<Kind, Refused> {
        let (opened, mut pieces, mut text) = (self.at, Vec::new(), String::new());
        while !self.eat(close) {
            let next = self.next().filter(|c| *c != '\n' || !matches!(close, "'" | "\""));
            let code = match next.ok_or_else(|| self.refused(opened, "a string is never closed"))? {
                '\\' if close.starts_with('/') => {
                    text.push(if close == "/" && self.eat("/") { '/' } else { '\\' });
                    continue;
                }
                '\\' => {
                    text.extend(self.escaped());
                    continue;
                }
                '$' if !close.starts_with('\'') && self.eat("{") => {
                    let start = self.at;
                    self.group(Some('}'), depth + 1)?;
                    self.text.get(start..self.at - 1).unwrap_or_default()
                }
                '$' if !close.starts_with('\'')
                    && self.rest().starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') =>
                {
                    let name = regex!(r"^\w+(?:\.[A-Za-z_]\w*)*").find(self.rest()).map_or("", |it| it.as_str());
                    self.at += name.len();
                    name
                }
                c => {
                    text.push(c);
                    continue;
                }
            };
            pieces.extend([Piece::Text(std::mem::take(&mut text)), Piece::Code(code.trim().to_owned())]);
        }
        pieces.push(Piece::Text(text));
        Ok(Kind::Quoted(pieces))
    }

    fn escaped(&mut self) -> Option<char> {
        Some(match self.next()? {
            '\n' => return None,
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            'b' => '\u{8}',
            'f' => '\u{c}',
            first @ ('u' | '0'..='7') => {
                let (digits, radix) =
                    if first == 'u' { (regex!("^[0-9a-fA-F]{0,4}"), 16) } else { (regex!("^[0-7]{0,2}"), 8) };
                let more = digits.find(self.rest())?.as_str();
                self.at += more.len();
                char::from_u32(u32::from_str_radix(format!("{first}{more}").trim_start_matches('u'), radix).ok()?)?
            }
            other => other,
        })
    }
}

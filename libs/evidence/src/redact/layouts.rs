//! Values that no separator on the line ties to their names: in columns, argument lists, tuples and the line below.

use std::ops::Range;

use super::{
    bytes::{byte, contains, ends_line, ends_with, from, lead, line_end, skip_blanks},
    judge::{Pair, Tie},
    looks,
    value::{self, Value, after_quote, after_separator},
    xml,
};

type Found = Option<(Range<usize>, Tie)>;

pub(super) fn read(pair: &Pair<'_>) -> Found {
    let element = || xml::content(pair.text, &pair.at).map(|range| (range, Tie::Literal));
    element().or_else(|| output(pair)).or_else(|| below(pair)).or_else(|| argument(pair)).or_else(|| column(pair))
}

fn quoted(text: &[u8], at: usize) -> Option<Value> {
    Some(value::read(text, value::quote(text, at).map(|_| at)?)).filter(|it| it.is_quoted)
}

/// GitHub's `::set-output name=token::value`, and `::set-env` and `::save-state` likewise.
fn output(pair: &Pair<'_>) -> Found {
    let is_command = from(pair.text, pair.at.end).starts_with(b"::") && pair.text[..pair.at.start].ends_with(b" name=");
    is_command.then(|| (value::read(pair.text, pair.at.end + 2).range, Tie::Tight))
}

/// A string that a formatter put on the line below its key.
fn below(pair: &Pair<'_>) -> Found {
    let text = pair.text;
    let end = after_separator(text, pair.at.end).filter(|end| ends_line(text, *end))?;
    let value = quoted(text, skip_blanks(text, line_end(text, end) + 1))?;
    let is_whole = ends_line(text, value.end + usize::from(byte(text, value.end) == b','));
    // A name without quotes may be a prompt or a heading.
    is_whole.then(|| (value.range, if value::quote(text, pair.at.end).is_some() { Tie::Literal } else { Tie::Near }))
}

/// `"--name" "value"`, as npm logs its arguments. Its flags can have a registry's address before the name.
fn argument(pair: &Pair<'_>) -> Found {
    let text = pair.text;
    let closed = value::quote(text, pair.at.end).filter(|closed| byte(text, *closed) == b' ')?;
    let word = lead(text, pair.at.end).rsplit(|byte| b" \"'".contains(byte)).next()?;
    let value = quoted(text, closed + 1).filter(|it| word.starts_with(b"--") && byte(text, it.range.start) != b'-')?;
    Some((value.range, Tie::Literal))
}

/// A variable and its value in the columns of a table.
fn column(pair: &Pair<'_>) -> Found {
    let (text, gap) = (pair.text, skip_blanks(pair.text, pair.at.end));
    let start = if byte(text, gap) == b'|' { skip_blanks(text, gap + 1) } else { gap };
    if !pair.name.is_variable || pair.name.is_bare || start < pair.at.end + 2 || b"=:".contains(&byte(text, start)) {
        return None;
    }
    let value = value::read(text, start);
    let is_whole = ends_line(text, value.end) || matches!(from(text, value.end), [b' ', b' ' | b'|', ..]);
    // Other tables describe a variable, or say when it was set.
    let cell = &text[value.range.clone()];
    let is_data = !looks::plain(cell) && cell.iter().any(u8::is_ascii_alphabetic);
    (is_whole && is_data).then_some((value.range, Tie::Loose))
}

/// The password in Python's `auth=('user', 'password')` or `HTTPBasicAuth('user', 'password')`.
pub(super) fn login(pair: &Pair<'_>) -> Option<Range<usize>> {
    let (text, name) = (pair.text, &pair.text[pair.at.clone()]);
    if !ends_with(name, "auth") {
        return None;
    }
    let is_call = contains(name, "BasicAuth") || contains(name, "DigestAuth");
    let open = after_separator(text, pair.at.end).or(is_call.then_some(pair.at.end));
    let user = open.filter(|open| byte(text, *open) == b'(')? + 1;
    let comma = Some(quoted(text, user)?.end).filter(|comma| byte(text, *comma) == b',')?;
    let password = quoted(text, skip_blanks(text, comma + 1))?;
    (byte(text, after_quote(text, password.range.end)) == b')').then_some(password.range)
}

//! A name and its value, in the ways that shells, configuration files and dumps write them.

use std::ops::Range;

use super::{
    bytes::{
        before, byte, contains, ends_line, ends_with, from, is_blank, is_name, is_one_of, is_word, lead, line_end,
        previous_line, skip, skip_back, skip_blanks, skip_up_to, starts_with,
    },
    judge::{Pair, Tie},
    layouts, looks, marker,
    name::{Holds, Name, classify, qualifies_key},
    scan::Scan,
    value::{self, after_quote, after_separator},
    xml,
};

const MAX_NAME_BYTES: usize = 64;
/// A harmless value is searched for other pairs, unless it is so long that doing so again and again would tell.
const MAX_REREAD_BYTES: usize = 256;

pub(super) fn read(scan: &mut Scan<'_>, stem: Range<usize>) -> usize {
    let text = scan.text;
    let end = skip_up_to(text, stem.end, MAX_NAME_BYTES, is_name);
    if !b" \t:=?\"'`\\&>(%,]\r\n".contains(&byte(text, end)) {
        return end;
    }
    let at = name_start(text, stem.start)..end;
    if text[..at.start].ends_with(marker::OPEN.as_bytes()) {
        return end;
    }
    let Some(name) = classify(&text[at.clone()]) else { return end };
    let pair = Pair { text, name, at };
    let (name, found) = match layouts::login(&pair) {
        Some(range) => (Name { holds: Holds::Password, kind: marker::PASSWORD, ..name }, Some((range, Tie::Literal))),
        None => (name, layouts::read(&pair).or_else(|| assigned(&pair)).or_else(|| listed(&pair))),
    };
    let pair = Pair { name, ..pair };
    let Some((range, tie)) = found.or_else(|| following(&pair)) else { return end };
    if tie == Tie::Loose && matches!(text[range.clone()], [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+']) {
        return block(scan, &pair, range.end);
    }
    let is_secret = pair.is_secret(range.clone(), tie);
    if is_secret {
        scan.mask(range.clone(), name.kind);
    }
    // Terraform's `"old" -> "new"`, and a literal after a type.
    let after = after_quote(text, range.end);
    let second = [" -> ", " = "].iter().find(|arrow| from(text, after).starts_with(arrow.as_bytes()));
    if let Some(second) = second.map(|arrow| value::read(text, after + arrow.len()))
        && second.is_quoted
        && pair.is_secret(second.range.clone(), Tie::Literal)
    {
        scan.mask(second.range, name.kind);
    }
    if is_secret || range.len() > MAX_REREAD_BYTES { range.end } else { end }
}

/// The letters of an escape before a name are not part of it.
fn name_start(text: &[u8], stem: usize) -> usize {
    let start = skip_back(text, stem, is_name);
    let escape = match (before(text, start), from(text, start)) {
        (b'\\', [b'n' | b'r' | b't', ..]) => 1,
        (b'\\', [b'u', b'0', b'0', ..]) => 5,
        (b'%', [b'2' | b'3', ..]) => 2,
        _ => 0,
    };
    if start == stem && before(text, stem) == b' ' && starts_with(from(text, stem), "key") {
        let word = skip_back(text, stem - 1, is_name);
        return if qualifies_key(&text[word..stem - 1]) { word } else { stem };
    }
    stem.min(start + escape)
}

type Found = Option<(Range<usize>, Tie)>;

/// `name=value`, `name: value`, `"name": "value"` and their kin.
fn assigned(pair: &Pair<'_>) -> Found {
    let (text, end) = (pair.text, pair.at.end);
    if starts_with(from(text, end), "%3D") {
        let mut stop = end + 3;
        while (is_name(byte(text, stop)) || byte(text, stop) == b'%') && !from(text, stop).starts_with(b"%26") {
            stop += 1;
        }
        return Some((end + 3..stop, Tie::Tight));
    }
    let start = after_separator(text, end)?;
    let value = value::read(text, start);
    if value.is_quoted {
        // The quote closes a string that ends in the name, as a prompt does.
        let is_outside =
            matches!(text[value.range.clone()], [b' ' | b'\t', ..] | [b')' | b',', b' ' | b',' | b';', ..]);
        return (!is_outside).then_some((value.range, Tie::Literal));
    }
    let tie = match &text[end..start] {
        b"=" => Tie::Tight,
        // Coordinates, as in `auth-token:jar:1.0`, unless it is a struct that Go printed.
        b":" if !b"{[ ,".contains(&before(text, pair.at.start)) || text[value.range.clone()].contains(&b':') => {
            Tie::Near
        }
        _ => Tie::Loose,
    };
    Some((spaced(pair, value.range.clone()).unwrap_or(value.range), tie))
}

/// A password with blanks in it and no quotes of its own, where something else shows its end.
fn spaced(pair: &Pair<'_>, word: Range<usize>) -> Option<Range<usize>> {
    let text = pair.text;
    if pair.name.holds != Holds::Password || byte(text, word.end) != b' ' || looks::stand_in(&text[word.clone()]) {
        return None;
    }
    let open = before(text, pair.at.start);
    let stop = |end: u8| skip_up_to(text, word.start, MAX_REREAD_BYTES, |byte| byte != end && byte >= b' ');
    let end = match open {
        b';' => Some(stop(open)).filter(|end| byte(text, *end) == open)?,
        // How `set -x` and `docker inspect` write a variable.
        b'\'' | b'"' if pair.name.is_variable => {
            let end = Some(stop(open)).filter(|end| byte(text, *end) == open)?;
            skip_back(text, end, |byte| byte == b'\\')
        }
        _ if pair.name.is_variable && is_in_dump(pair, stop(b'\n')) => skip_back(text, stop(b'\n'), is_blank),
        _ => return None,
    };
    let end = (word.end..end).find(|at| xml::ends_value(text, *at)).unwrap_or(end);
    let more = text.get(word.end..end)?;
    (!more.contains(&b'=') && !contains(more, " -") && !more.contains(&b'/')).then_some(word.start..end)
}

/// Whether a variable has its line to itself, beside another that does.
fn is_in_dump(pair: &Pair<'_>, line_end: usize) -> bool {
    let (indent, separator) = (lead(pair.text, pair.at.start), byte(pair.text, pair.at.end));
    let is_variable = |line: &[u8]| {
        let Some(line) = line.strip_prefix(indent) else { return false };
        let end = skip_up_to(line, 0, MAX_NAME_BYTES, |byte| is_word(byte) && !byte.is_ascii_lowercase());
        end > 0 && byte(line, end) == separator
    };
    indent.iter().all(|byte| is_blank(*byte))
        && (separator == b'=' || !indent.is_empty())
        && (is_variable(previous_line(pair.text, pair.at.start)) || is_variable(from(pair.text, line_end + 1)))
}

/// `<name>value</name>`, `setName("value")`, `"--name", "value"`, and a name beside a field called `value`.
fn listed(pair: &Pair<'_>) -> Found {
    let (text, end) = (pair.text, pair.at.end);
    let name = &text[pair.at.clone()];
    let literal = |at| Some(value::read(text, at)).filter(|it| it.is_quoted).map(|it| (it.range, Tie::Literal));
    let closed = after_quote(text, end);
    if byte(text, closed) == b'>' && (closed > end || matches!(before(text, pair.at.start), b'<' | b':')) {
        let is_data = from(text, closed + 1).starts_with(b"<![CDATA[");
        let start = closed + if is_data { 10 } else { 1 };
        let stop = skip(text, start, |byte| byte >= b' ' && !b"<>".contains(&byte));
        return match from(text, stop) {
            [b'<', b'/', ..] => Some((start..stop, Tie::Literal)),
            [b'>', ..] if is_data && stop >= start + 2 => Some((start..stop - 2, Tie::Literal)),
            _ => Some((start..stop, Tie::Near)),
        };
    }
    if byte(text, end) == b'(' {
        let method = name.rsplit(|byte| *byte == b'.').next()?;
        return literal(end + 1).filter(|_| method.starts_with(b"set") || method.starts_with(b"with"));
    }
    if closed > end && byte(text, closed) == b',' && (name.starts_with(b"--") || pair.name.is_variable) {
        let is_flag = |(range, _): &(Range<usize>, Tie)| byte(text, range.start) == b'-';
        let is_set = name.starts_with(b"--") || contains(&lead(text, pair.at.start).to_ascii_lowercase(), "setenv(");
        if let Some(found) = literal(skip_blanks(text, closed + 1)).filter(|found| is_set && !is_flag(found)) {
            return Some(found);
        }
    }
    let field = after_quote(text, skip_up_to(text, closed, 80, |byte| b" ,\r\n".contains(&byte)));
    if field > end && starts_with(from(text, field), "value") {
        let value = value::read(text, after_separator(text, field + "value".len())?);
        return Some((value.range, if value.is_quoted { Tie::Literal } else { Tie::Tight }));
    }
    None
}

/// A value after a blank: a flag's, a setting's, netrc's or SQL's.
fn following(pair: &Pair<'_>) -> Found {
    let (text, name) = (pair.text, &pair.text[pair.at.clone()]);
    let mut start = skip_blanks(text, pair.at.end);
    if start == pair.at.end || byte(text, start) == b'-' {
        return None;
    }
    let told = told(text, start);
    let is_told = told.is_some();
    start = told.unwrap_or(start);
    let value = value::read(text, start);
    let lead = lead(text, pair.at.start);
    let previous = lead.trim_ascii_end().rsplit(|byte| *byte == b' ').next().unwrap_or_default();
    let is_password = pair.name.holds == Holds::Password;
    let is_statement = name == b"PASSWORD" || ends_with(previous, "with");
    let tie = if pair.name.is_variable && byte(text, pair.at.end) == b'\t' {
        Tie::Loose
    } else if is_told {
        if is_password && !looks::plain(&text[value.range.clone()]) { Tie::Loose } else { Tie::Near }
    } else if name.starts_with(b"-") || is_one_of(previous, &["ENV", "setenv"]) || is_setting(lead) {
        if value.is_quoted { Tie::Literal } else { Tie::Argument }
    } else if (name == b"password" && is_netrc(pair, value.end)) || (is_password && value.is_quoted && is_statement) {
        Tie::Literal
    } else {
        Tie::Near
    };
    Some((value.range, tie))
}

/// Where the value is in "password is …" or "password for root: …".
fn told(text: &[u8], at: usize) -> Option<usize> {
    let rest = from(text, at);
    if let Some(words) = ["for ", "is generated for "].iter().find(|words| rest.starts_with(words.as_bytes())) {
        let end = skip_up_to(text, at + words.len(), MAX_NAME_BYTES, |byte| byte > b' ');
        if before(text, end) == b':' {
            return Some(skip_blanks(text, end));
        }
        // "for user root is …" is as often followed by a verdict.
        let next = skip_up_to(text, end + 1, MAX_NAME_BYTES, |byte| byte > b' ');
        let start = [end, next].into_iter().find(|at| from(text, *at).starts_with(b" is "))? + " is ".len();
        let word = &text[start..skip_up_to(text, start, MAX_NAME_BYTES, |byte| byte > b' ')];
        return (byte(text, end) == b' ' && looks::generated(word)).then_some(start);
    }
    (rest.starts_with(b"is ") || rest.starts_with(b"is: ")).then(|| skip_blanks(text, at + 3))
}

fn is_setting(lead: &[u8]) -> bool {
    ["config set ", "configure set ", "git config "].iter().any(|command| contains(lead, command))
}

fn is_netrc(pair: &Pair<'_>, value_end: usize) -> bool {
    let is_entry = |line: &[u8]| {
        let mut words = line.split(|byte| b" \t'\"".contains(byte)).filter(|word| !word.is_empty()).rev();
        words.nth(1).is_some_and(|word| word.ends_with(b"login") || word.ends_with(b"machine"))
    };
    let (lead, above) = (lead(pair.text, pair.at.start), previous_line(pair.text, pair.at.start));
    if is_entry(lead) {
        contains(lead, "machine ") || contains(lead, "default ") || contains(above, "machine ")
    } else {
        is_entry(above) && ends_line(pair.text, value_end)
    }
}

/// The lines of a YAML block, which are indented further than its name.
fn block(scan: &mut Scan<'_>, pair: &Pair<'_>, after: usize) -> usize {
    let (text, mut end) = (scan.text, after);
    let depth = lead(text, pair.at.start).len();
    while ends_line(text, end) {
        let line = line_end(text, end) + 1;
        let start = skip_blanks(text, line);
        if start - line <= depth {
            break;
        }
        end = line_end(text, start);
        let content = start..start + text[start..end].trim_ascii_end().len();
        if !text[content.clone()].contains(&b' ') && pair.is_secret(content.clone(), Tie::Literal) {
            scan.mask(content, pair.name.kind);
        } else {
            return start;
        }
    }
    end
}

//! Walking a JUnit report. Real ones are often not well-formed, so this reads as far as it can.

use std::{borrow::Cow, io::BufRead, ops::Range};

use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};
use regex::regex;

/// In rising order of weight: a case that has several results counts as the weightiest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    #[default]
    Passed,
    Skipped,
    Failed,
    Errored,
}

#[derive(Debug, Default)]
pub(super) struct Case {
    pub(super) suite: String,
    pub(super) class: String,
    pub(super) name: String,
    pub(super) file: Option<String>,
    pub(super) line: Option<String>,
    /// In seconds, as written.
    pub(super) time: Option<String>,
    pub(super) ending: Ending,
    /// An earlier run of it failed.
    pub(super) was_retried: bool,
    /// Where its element begins in the report.
    pub(super) start: usize,
    pub(super) fault: Option<Fault>,
    pub(super) output: Option<Range<usize>>,
}

/// A `<failure>` or an `<error>`.
#[derive(Debug, Default)]
pub(super) struct Fault {
    pub(super) message: String,
    pub(super) file: Option<String>,
    pub(super) line: Option<String>,
    pub(super) body: Range<usize>,
    pub(super) end: usize,
}

pub(super) enum Item {
    Case(Box<Case>),
    /// What a suite printed outside its cases.
    SuiteOutput(Range<usize>),
    SuiteEnd,
}

#[derive(Default)]
pub(super) struct Walk {
    /// How many failures and errors the outermost suites say that they hold.
    pub(super) claimed: u64,
    /// Where reading had to stop.
    pub(super) broke_at: Option<usize>,
}

fn reader(text: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(text);
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.allow_unmatched_ends, config.check_end_names) = (true, true, false);
    config.expand_empty_elements = true;
    reader
}

/// The name of the first element, if the text begins as markup.
pub(super) fn root(text: &str) -> Option<String> {
    let mut reader = reader(Some(text.trim_start()).filter(|text| text.starts_with('<'))?);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) => return Some(tag.local_name().as_ref().to_ascii_lowercase()),
            Event::Text(text) if !text.trim().is_empty() => return None,
            Event::Eof => return None,
            _ => {}
        }
    }
}

pub(super) fn walk(text: &str, mut each: impl FnMut(Item)) -> Walk {
    let mut reader = reader(text);
    let (mut walk, mut suite, mut depth) = (Walk::default(), String::new(), 0usize);
    let (mut case, mut claimed_by_root) = (None::<Case>, 0);
    loop {
        let at = reader.buffer_position() as usize;
        let tag = match reader.read_event() {
            Ok(Event::Start(tag)) => tag,
            Ok(Event::End(tag)) => {
                match tag.local_name().as_ref() {
                    "testcase" => case.take().into_iter().for_each(|case| each(Item::Case(case.into()))),
                    "testsuite" | "testsuites" => {
                        depth = depth.saturating_sub(1);
                        each(Item::SuiteEnd);
                    }
                    _ => {}
                }
                continue;
            }
            Ok(Event::Eof) if depth == 0 => break,
            Ok(Event::Eof) | Err(_) => {
                walk.broke_at = Some(at);
                break;
            }
            Ok(_) => continue,
        };
        let get = |name| attribute(&tag, name);
        match tag.local_name().as_ref() {
            name @ ("testsuite" | "testsuites") => {
                let count = |name| get(name).and_then(|count| count.parse::<u32>().ok()).map_or(0, u64::from);
                *(if name == "testsuite" { &mut walk.claimed } else { &mut claimed_by_root }) +=
                    count("failures") + count("errors");
                (suite, depth) = (get("name").unwrap_or_default(), depth + 1);
            }
            "testcase" => {
                let is_disabled =
                    get("status").is_some_and(|status| ["disabled", "notrun", "skipped"].contains(&&*status));
                let begun = Case {
                    suite: suite.clone(),
                    class: get("classname").unwrap_or_default(),
                    name: get("name").unwrap_or_default(),
                    file: get("file"),
                    line: get("line"),
                    time: get("time"),
                    ending: if is_disabled { Ending::Skipped } else { Ending::Passed },
                    start: at,
                    ..Case::default()
                };
                case.replace(begun).into_iter().for_each(|unclosed| each(Item::Case(unclosed.into())));
            }
            name @ ("failure" | "error" | "skipped" | "system-out" | "system-err" | "flakyFailure" | "flakyError"
            | "rerunFailure" | "rerunError") => {
                // Its text is skipped as text, since reporters forget to escape it.
                let start = reader.buffer_position() as usize;
                let (body, end) =
                    if text[..start].ends_with("/>") { (start..start, start) } else { extent(text, start, name) };
                let fault = Fault {
                    message: get("message").unwrap_or_default(),
                    file: get("file"),
                    line: get("line"),
                    body,
                    end,
                };
                reader.stream().consume(end - start);
                note(name, fault, &mut case, &suite, at, &mut each);
            }
            _ => {}
        }
    }
    // A case that the cut went through counts only if it had already failed.
    case.filter(|case| case.fault.is_some()).into_iter().for_each(|case| each(Item::Case(case.into())));
    Walk { claimed: walk.claimed.max(claimed_by_root), ..walk }
}

/// The text of the element that is open at `start`, and where the element ends.
fn extent(text: &str, start: usize, name: &str) -> (Range<usize>, usize) {
    let mut from = start;
    while let Some(at) = text[from..].find('<').map(|offset| from + offset) {
        let rest = &text[at..];
        if rest.starts_with("<![CDATA[") {
            from = rest.find("]]>").map_or(text.len(), |length| at + length);
        } else if let Some(after) = rest
            .strip_prefix("</")
            .and_then(|rest| rest.strip_prefix(name))
            .and_then(|rest| rest.trim_start().strip_prefix('>'))
        {
            return (start..at, text.len() - after.len());
        } else if rest.starts_with("</testcase>") {
            return (start..at, at);
        } else {
            from = at + 1;
        }
    }
    (start..text.len(), text.len())
}

fn note(element: &str, fault: Fault, case: &mut Option<Case>, suite: &str, at: usize, each: &mut impl FnMut(Item)) {
    let ending = match element {
        "failure" => Ending::Failed,
        "error" => Ending::Errored,
        "skipped" => Ending::Skipped,
        _ => Ending::Passed,
    };
    match case {
        Some(case) if ending > case.ending => {
            case.ending = ending;
            case.fault = (ending > Ending::Skipped).then_some(fault);
        }
        Some(case) if element.starts_with("flaky") || element.starts_with("rerun") => case.was_retried = true,
        Some(case) if element.starts_with("system-") && !fault.body.is_empty() => {
            case.output.get_or_insert(fault.body);
        }
        None if element.starts_with("system-") => each(Item::SuiteOutput(fault.body)),
        // A suite that could not be set up.
        None if ending > Ending::Skipped => {
            each(Item::Case(Box::new(Case {
                name: suite.to_owned(),
                ending,
                start: at,
                fault: Some(fault),
                ..Case::default()
            })));
        }
        _ => {}
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.attributes();
    let found = attributes.with_checks(false).flatten().find(|attribute| attribute.key.as_ref() == name)?;
    Some(unescape(&found.value).into_owned()).filter(|value| !value.is_empty())
}

/// Resolves each reference that can be, and leaves the rest as they are. Nothing that a DTD defines is expanded.
pub(super) fn unescape(text: &str) -> Cow<'_, str> {
    regex!(r"&#?[0-9A-Za-z]{1,8};|<!\[CDATA\[((?s:.*?))(?:\]\]>|$)").replace_all(text, |found: &regex::Captures| {
        match found.get(1) {
            Some(literal) => literal.as_str().to_owned(),
            None => quick_xml::escape::unescape(&found[0]).map_or_else(|_| found[0].to_owned(), Cow::into_owned),
        }
    })
}

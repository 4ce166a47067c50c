//! A Markdown file as topics. A topic is one trouble, with the sections that describe, diagnose and mend it.

use std::ops::Range;

use forgeyard_domain::text::one_line;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::regex;

use crate::words::{is_filler, is_in};

/// What fits an excerpt, with room for a heading.
const PASSAGE_BYTES: usize = 1100;
const MAX_HEADING_BYTES: usize = 120;
/// The words of headings that any runbook could have.
const ROLES: [(Role, &str); 4] = [
    (
        Role::Mitigation,
        "mitigation mitigations mitigate remediation remediate resolution resolutions resolve fix fixes solution \
         solutions recovery recover workaround workarounds action actions procedure response remedy rollback",
    ),
    (
        Role::Diagnosis,
        "diagnosis diagnose diagnostic diagnostics triage investigation investigate troubleshooting troubleshoot \
         debugging debug check checks steps instructions playbook prerequisites warning warnings",
    ),
    (Role::Aftermath, "verification verify validation escalation escalate"),
    (
        Role::Background,
        "meaning means impact summary overview description symptom symptoms background context cause causes severity \
         references reference links see related resources notes owner owners contacts prevention dashboards details",
    ),
];
const QUALIFIERS: &str =
    "possible common likely immediate first quick initial root recommended alert further next take";

/// In the order in which a person needs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Diagnosis,
    Mitigation,
    /// Under a heading that does not say.
    Unstated,
    Aftermath,
    Background,
}

pub(super) struct Topic {
    /// Its own heading and, for a file's only or outermost topic, the file's name and its front matter.
    pub(super) names: Vec<String>,
    pub(super) title: String,
    /// The names of the topics that it is in.
    pub(super) within: String,
    pub(super) sections: Vec<Section>,
}

pub(super) struct Section {
    /// The headings below the topic's own.
    pub(super) path: Vec<String>,
    pub(super) role: Role,
    /// Where its heading begins.
    pub(super) start: usize,
    /// Its paragraphs, items and code, as ranges of bytes.
    pub(super) blocks: Vec<Range<usize>>,
}

#[derive(Default)]
struct Heading {
    level: usize,
    text: String,
    start: usize,
    blocks: Vec<Range<usize>>,
    parent: usize,
    /// Whether a heading right below it is such as Diagnosis or Mitigation.
    has_steps: bool,
}

pub(super) fn topics(path: &str, text: &str) -> Vec<Topic> {
    let (headings, front) = outline(text);
    let file = path.rsplit('/').next().unwrap_or(path);
    let file = file.rsplit_once('.').map_or(file, |(name, _)| name).to_owned();
    let title = front.first().unwrap_or(&file).clone();
    let names = front.into_iter().chain([file]).collect();
    let mut topics = vec![Topic { names, title, within: String::new(), sections: Vec::new() }];
    let outermost = headings.iter().skip(1).filter(|heading| heading.parent == 0).count();
    // For each heading: its topic, its path below that, and its role.
    let mut places: Vec<(usize, Vec<String>, Role)> = Vec::new();
    for heading in &headings {
        let (text, own) = (&heading.text, role(&heading.text));
        let place = match places.get(heading.parent).cloned() {
            None => (0, Vec::new(), Role::Unstated),
            Some(whole) if own.is_none() && heading.parent == 0 && outermost == 1 => {
                topics[0].title.clone_from(text);
                topics[0].names.push(text.clone());
                whole
            }
            Some((topic, path, inherited))
                if own.is_some() || !heading.has_steps && (!path.is_empty() || headings[heading.parent].has_steps) =>
            {
                let role = if inherited == Role::Unstated { own.unwrap_or(inherited) } else { inherited };
                (topic, [path, vec![text.clone()]].concat(), role)
            }
            Some((outer, ..)) => {
                let within = format!("{} {}", topics[outer].within, topics[outer].names.join(" "));
                topics.push(Topic { names: vec![text.clone()], title: text.clone(), within, sections: Vec::new() });
                (topics.len() - 1, Vec::new(), Role::Unstated)
            }
        };
        if !heading.blocks.is_empty() {
            let (path, role, start, blocks) = (place.1.clone(), place.2, heading.start, heading.blocks.clone());
            topics[place.0].sections.push(Section { path, role, start, blocks });
        }
        places.push(place);
    }
    topics.retain(|topic| !topic.sections.is_empty());
    topics
}

fn role(heading: &str) -> Option<Role> {
    let heading = heading.to_lowercase();
    let words: Vec<_> = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_plain = |word: &&str| is_filler(word) || is_in(QUALIFIERS, word) || word.parse::<u8>().is_ok();
    let of = |word: &str| ROLES.iter().position(|(_, list)| is_in(list, word));
    let roles: Option<Vec<_>> = words.iter().copied().filter(|word| !is_plain(word)).map(of).collect();
    match (roles.and_then(|roles| roles.into_iter().min()), &words[..]) {
        (_, ["what", "to", "do"]) => Some(Role::Mitigation),
        // "Steps" says less than the word beside it.
        (_, [first, "steps"]) if let Some(at) = of(first) => Some(ROLES[at].0),
        (Some(at), _) => Some(ROLES[at].0),
        (_, ["step", ..]) => Some(Role::Unstated),
        _ => regex!(r"^\d{1,2}[.)] ").is_match(&heading).then_some(Role::Unstated),
    }
}

/// The headings, of which the first stands for the file, and the names that its front matter gives.
fn outline(text: &str) -> (Vec<Heading>, Vec<String>) {
    let (mut headings, mut front) = (vec![Heading::default()], Vec::new());
    let (mut depth, mut in_heading, mut in_list) = (0, false, false);
    let options = Options::ENABLE_TABLES | Options::ENABLE_HEADING_ATTRIBUTES;
    let matter = regex!(r"\A\s*(?:---|\+\+\+)[ \t]*\r?\n((?s).*?)\n(?:---|\+\+\+)[ \t]*\r?\n").find(text);
    let offset = matter.map_or(0, |matter| matter.end());
    let named = regex!(r"(?mi)^(title|alerts?|alertname|tags|keywords|aliases)[ \t]*[:=](.*(?:\n[ \t]*- .*)*)");
    for found in named.captures_iter(&text[..offset]).take(8) {
        let at = if found[1].eq_ignore_ascii_case("title") { 0 } else { front.len() };
        front.insert(at, one_line(found[2].trim().trim_matches(['"', '\'']), MAX_HEADING_BYTES));
    }
    for (event, range) in Parser::new_ext(&text[offset..], options).into_offset_iter() {
        let (range, last) = (range.start + offset..range.end + offset, headings.len() - 1);
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                let mut parent = last;
                while headings[parent].level >= level as usize {
                    parent = headings[parent].parent;
                }
                headings.push(Heading { level: level as usize, start: range.start, parent, ..Heading::default() });
                (in_heading, depth) = (true, 1);
            }
            Event::Text(words) | Event::Code(words) if in_heading => headings[last].text.push_str(&words),
            Event::End(TagEnd::Heading(_)) if in_heading => {
                headings[last].text = one_line(&headings[last].text, MAX_HEADING_BYTES);
                let (role, parent) = (role(&headings[last].text), headings[last].parent);
                headings[parent].has_steps |= matches!(role, Some(Role::Diagnosis | Role::Mitigation));
                (in_heading, depth) = (false, 0);
            }
            Event::Start(tag) => {
                in_list = if depth == 0 { matches!(tag, Tag::List(_)) } else { in_list };
                let is_comment = matches!(tag, Tag::HtmlBlock) && text[range.clone()].trim_start().starts_with("<!--");
                if depth == usize::from(in_list) && !is_comment {
                    let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
                    headings[last].blocks.push(start..range.start + text[range].trim_end().len());
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    (headings, front)
}

impl Section {
    /// Runs of its blocks that each fit an excerpt. A block that is longer is split between lines.
    pub(super) fn passages(&self, text: &str) -> Vec<Range<usize>> {
        let mut passages: Vec<Range<usize>> = Vec::new();
        let mut add = |piece: Range<usize>| match passages.last_mut() {
            Some(last) if piece.end - last.start <= PASSAGE_BYTES => last.end = piece.end,
            _ => passages.push(piece),
        };
        for (at, block) in self.blocks.iter().enumerate() {
            // A command stays with the sentence that says when to run it.
            let is_code = |next: &&Range<usize>| text[next.start..].trim_start().starts_with(['`', '~']);
            let code = self.blocks.get(at + 1).filter(is_code).filter(|code| code.end - block.start <= PASSAGE_BYTES);
            if block.len() <= PASSAGE_BYTES {
                add(block.start..code.map_or(block.end, |code| code.end));
                continue;
            }
            let (mut start, mut end) = (block.start, block.start);
            for line in text[block.clone()].split_inclusive('\n') {
                let (kept, at) = (line.trim_end(), end);
                end += line.len();
                // A command that goes on in the next line stays whole.
                if kept.ends_with('\\') && end < block.end {
                    continue;
                }
                if start < at + kept.len() {
                    add(start..at + kept.len());
                }
                start = end;
            }
        }
        passages
    }

    pub(super) fn body<'a>(&self, text: &'a str) -> &'a str {
        self.blocks.first().zip(self.blocks.last()).map_or("", |(first, last)| &text[first.start..last.end])
    }
}

//! Reading a question by its keywords, for when no model does. Each rule takes the words that it knows, and what is
//! left at the end was not understood.

mod filters;
mod shape;

use forgeyard_domain::query::{Field, Operator, Query};
use jiff::civil::Date;
use regex::regex;

use super::{
    plan::{MAX_FILTERS, signature},
    spans,
    table::Table,
    vocabulary::{Name, is_beyond, is_failing, is_idle, is_narrowing, is_negation},
};
use crate::words::is_in;

const LONGEST_NAME: usize = 4;

#[derive(Default)]
pub(super) struct Translation {
    /// `None` if the history cannot answer it.
    pub(super) query: Option<Query>,
    pub(super) unknown: Vec<String>,
    /// What was assumed, in sentences.
    pub(super) remarks: Vec<String>,
}

struct Word {
    written: String,
    lower: String,
    is_quoted: bool,
    is_taken: bool,
}

struct Reader<'a> {
    table: &'a Table,
    words: Vec<Word>,
    query: Query,
    remarks: Vec<String>,
}

pub(super) fn translate(question: &str, table: &Table, today: Date) -> Translation {
    let word = |found: regex::Captures| {
        let quoted = (1..=4).find_map(|group| found.get(group));
        let bare = match &found[0] {
            sign if is_negation(sign) || is_narrowing(sign) => sign,
            word => word.trim_matches(|c: char| !c.is_alphanumeric() && c != '_').trim_end_matches("'s"),
        };
        let written = quoted.map_or(bare, |it| it.as_str().trim()).to_owned();
        Word { lower: written.to_lowercase(), written, is_quoted: quoted.is_some(), is_taken: false }
    };
    let question = question.replace(['‘', '’'], "'");
    let words = regex!(r#""([^"]+)"|`([^`]+)`|“([^”]+)”|'([^']+)'\B|\S+"#).captures_iter(&question).map(word);
    let words = words.filter(|word| !word.lower.is_empty()).collect();
    let mut reader = Reader { table, words, query: Query::default(), remarks: Vec::new() };
    reader.time(today);
    reader.likeness();
    reader.filters();
    reader.shape();
    reader.finish()
}

impl Reader<'_> {
    /// Empty if it is taken, quoted, or past either end.
    fn free(&self, at: usize) -> &str {
        self.words.get(at).filter(|word| !word.is_taken && !word.is_quoted).map_or("", |word| &word.lower)
    }

    fn take(&mut self, at: usize, count: usize) {
        self.words.iter_mut().skip(at).take(count).for_each(|word| word.is_taken = true);
    }

    fn time(&mut self, today: Date) {
        for at in 0..self.words.len() {
            let ahead: Vec<_> = (at..at + 8).map(|at| self.free(at).to_owned()).collect();
            let ahead: Vec<_> = ahead.iter().map(String::as_str).collect();
            if let Some(used) = spans::take(&ahead, today, &mut self.query) {
                self.take(at, used);
            }
        }
        // As in "have we seen it before?".
        self.words.pop_if(|word| !word.is_quoted && word.lower == "before");
    }

    fn likeness(&mut self) {
        let is_like = |at: &usize| {
            let is_wish = is_in("would i'd we'd", self.free(at.wrapping_sub(1)));
            is_in("like similar resembling resemble", self.free(*at)) && !is_wish
        };
        let Some(at) = (0..self.words.len()).find(is_like) else { return };
        let first = (at + 1..).find(|at| !is_in("to the task signature", self.free(*at))).unwrap_or(at);
        let Some(word) = self.words.get(first).filter(|word| !word.is_taken) else { return };
        let is_task = || self.table.values(Field::Task).iter().any(|task| task.eq_ignore_ascii_case(&word.lower));
        let count = if is_in("this that it latest last", self.free(first)) {
            let Some(newest) = self.table.newest() else { return };
            self.query.similar_to = Some(self.table.value(newest, Field::Signature).chars().skip(7).take(12).collect());
            self.remarks.push(format!("\"{}\" was taken to mean the latest failure.", word.written));
            1 + usize::from(self.free(first + 1) == "one")
        } else {
            let goes_on = |at: &usize| !self.free(*at).is_empty() && !is_in("in on per by", self.free(*at));
            let is_whole = word.is_quoted || signature(&word.lower).is_some() || is_task();
            let count = if is_whole { 1 } else { 1 + (first + 1..).take_while(goes_on).count() };
            let words: Vec<_> = self.words[first..first + count].iter().map(|word| &*word.written).collect();
            self.query.similar_to = Some(words.join(" "));
            count
        };
        self.take(at, first + count - at);
    }

    fn phrase(&self, at: usize, count: usize) -> Option<String> {
        let words = self.words.get(at..at + count).filter(|words| words.iter().all(|word| !word.is_taken))?;
        Some(words.iter().map(|word| &*word.lower).collect::<Vec<_>>().join(" "))
    }

    fn finish(mut self) -> Translation {
        let is_left = |word: &Word| !word.is_taken && (word.is_quoted || !is_idle(&word.lower));
        let is_about_failures = self.words.iter().any(|word| is_failing(&word.lower));
        let beyond = self.words.iter().filter(|word| is_left(word) && !word.is_quoted && is_beyond(&word.lower));
        let beyond: Vec<_> = beyond.map(|word| word.written.clone()).collect();
        if !beyond.is_empty() {
            return Translation { unknown: beyond, ..Translation::default() };
        }
        // Words that errors hold, as in "how many ECONNRESET errors", are what to look for.
        let messages: Vec<_> = self.table.values(Field::Message).iter().map(|it| it.to_lowercase()).collect();
        let is_said = |phrase: &String| {
            let is_whole = |text: &String, at: usize| {
                !text[..at].ends_with(char::is_alphanumeric)
                    && !text[at + phrase.len()..].starts_with(char::is_alphanumeric)
            };
            messages.iter().any(|text| text.match_indices(phrase.as_str()).any(|(at, _)| is_whole(text, at)))
        };
        for at in 0..self.words.len() {
            let word = self.free(at);
            let is_sought = is_left(&self.words[at]) && word.len() > 2 && !is_negation(word) && !is_narrowing(word);
            if !is_sought || self.query.filters.len() >= MAX_FILTERS {
                continue;
            }
            let said = (1..=LONGEST_NAME).map_while(|count| Some((count, self.phrase(at, count).filter(is_said)?)));
            if let Some((count, value)) = said.last() {
                self.filter(at, count, &Name { field: Field::Message, operator: Operator::Contains, value });
            }
        }
        let unknown: Vec<_> = self.words.iter().filter(|word| is_left(word)).map(|word| word.written.clone()).collect();
        let Query { filters, similar_to, group_by, .. } = &self.query;
        let is_understood = unknown.is_empty() && self.query != Query::default()
            || is_about_failures
            || similar_to.is_some()
            || (filters.len() + group_by.len()) > unknown.len();
        // With a negation left out, the answer would be to the opposite question.
        let is_understood = is_understood && !unknown.iter().any(|word| is_negation(&word.to_lowercase()));
        Translation { query: is_understood.then_some(self.query), unknown, remarks: self.remarks }
    }
}

//! A model's reply, tool calls included. The first byte picks the question that it answers.

use std::sync::LazyLock;

use forgeyard_advisor::{
    Advice, Brief, FailureSummary, RootCause,
    agent::{Choosing, Planning, Situation},
    repair::{Drafting, Reviewing},
    with_all_shown,
};
use forgeyard_domain::agent::Tool;
use forgeyard_evidence::Bundle;

use crate::inventor::invented;

const LOG: &[u8] = b"building\nFAIL cart_total\n  cart.sh:12: expected 3, got 4\nerror: 1 test failed\n";

struct Question {
    /// A reply that keeps the schema.
    seed: String,
    check: Box<dyn Fn(&str) + Send + Sync>,
}

fn forever<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn question<B: Brief + 'static>(
    brief: B,
    bundle: &'static Bundle,
    advice: fn(B::Answer) -> Option<Advice>,
) -> Question {
    let brief = forever(brief);
    let check = move |reply: &str| {
        let checked = with_all_shown(brief, bundle, None, |shown| brief.check(shown, reply)).unwrap();
        checked.ok().and_then(advice).into_iter().for_each(crate::is_sound);
    };
    let seed = with_all_shown(brief, bundle, None, |shown| invented(&shown.prompt().schema).to_string());
    Question { seed: seed.unwrap(), check: Box::new(check) }
}

static QUESTIONS: LazyLock<Vec<Question>> = LazyLock::new(|| {
    let bundle = forever(crate::log::bundle(LOG).unwrap());
    let with = |tool| {
        forever(Situation {
            tools: vec![tool],
            sources: vec!["log".into()],
            plan: vec![],
            taken: vec![],
            steps_left: 6,
        })
    };
    let mut all = vec![
        question(FailureSummary, bundle, Some),
        question(RootCause, bundle, Some),
        question(Planning(with(Tool::ReadLogs)), bundle, |_| None),
        question(Drafting { rounds: &[], last: None }, bundle, |_| None),
        question(Reviewing { diff: "-a\n+b\n" }, bundle, |_| None),
    ];
    let tools = [Tool::ReadLogs, Tool::SearchEvidence, Tool::DraftPatch, Tool::CreateRecommendation];
    all.extend(tools.map(|tool| question(Choosing(with(tool)), bundle, |(_, advice)| advice)));
    for seed in crate::study::built_in() {
        let (kind, analysis) = forever(crate::study::analysis(&seed).unwrap());
        all.push(question(kind.open(analysis).unwrap(), &analysis.bundle, Some));
    }
    all
});

pub fn run(data: &[u8]) {
    if let [first, reply @ ..] = data {
        (QUESTIONS[usize::from(*first) % QUESTIONS.len()].check)(&String::from_utf8_lossy(reply));
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    (0..).zip(QUESTIONS.iter()).map(|(first, question)| [&[first], question.seed.as_bytes()].concat()).collect()
}

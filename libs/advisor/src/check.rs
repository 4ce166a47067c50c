//! Checking what a model said. It may word things and choose among excerpts; every fact stays code's.

use std::collections::BTreeMap;

use forgeyard_domain::{
    reason::{Problem, Reason},
    recommendation::{Confidence, MAX_LISTED, MAX_PROSE_BYTES},
    text,
};
use forgeyard_evidence::Redacted;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    Advice,
    ground::Ground,
    prompt::{MOST_CITED, Shown, excerpt_id, failure_id, is_echoed},
    rules,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    evidence: Vec<String>,
    summary: String,
    failures: BTreeMap<String, Explained>,
    confidence: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Explained {
    explanation: String,
    next_step: String,
}

pub(crate) fn check(shown: &Shown, reply: &str) -> Result<Advice, Problem> {
    let (Shown { bundle, fitted, .. }, mut answer) = (shown, parse::<Answer>(reply)?);
    // Not every API keeps the case of a schema's enum.
    let levels = [Confidence::Low, Confidence::Medium, Confidence::High];
    let claimed = levels.into_iter().find(|level| level.to_string().eq_ignore_ascii_case(&answer.confidence));
    let claimed = claimed.ok_or_else(|| invalid("has a confidence other than Low, Medium or High"))?;
    let mut advice = rules::by_rules(bundle);
    let cited = cited(&answer.evidence, shown, &mut advice.unsupported);
    if cited.is_empty() {
        return Err(invalid("cites none of the evidence that it was shown"));
    }
    let summary = prose(&answer.summary, MAX_PROSE_BYTES);
    if summary.is_empty() {
        return Err(invalid("has no summary"));
    }
    let (mut said, mut is_coherent) = (Vec::new(), is_sentence(&summary, shown));
    if is_coherent {
        advice.summary.clone_from(&summary);
        said.push(summary);
    }
    let explainable = advice.failures.iter_mut().zip(&bundle.findings).take(fitted.findings);
    for (position, (failure, finding)) in explainable.enumerate() {
        let Some(explained) = answer.failures.remove(&failure_id(position)) else { continue };
        // A fix that the tool itself printed beats a guess.
        let next_step = finding.fix.is_none().then_some((&mut failure.next_step, explained.next_step));
        for (field, words) in [(&mut failure.explanation, explained.explanation)].into_iter().chain(next_step) {
            let words = prose(&words, MAX_PROSE_BYTES);
            if is_sentence(&words, shown) {
                field.clone_from(&words);
                said.push(words);
            } else {
                is_coherent = false;
            }
        }
    }
    ungrounded(&said, shown, &mut advice.unsupported);
    let invented =
        answer.failures.keys().map(|id| format!("It explained \"{}\", which code did not find.", prose(id, 40)));
    advice.unsupported.extend(invented);
    advice.unsupported.truncate(MAX_LISTED);
    for position in &cited {
        rules::cite(&mut advice.evidence, &bundle.chunks[*position]);
    }

    let agrees_with_code =
        bundle.findings.iter().any(|finding| finding.chunks.iter().any(|chunk| cited.contains(chunk)));
    let ceiling = match (advice.unsupported.is_empty() && agrees_with_code && is_coherent, advice.confidence) {
        (false, _) => Confidence::Low,
        (true, Confidence::Unknown | Confidence::Low) => Confidence::Medium,
        (true, _) if !bundle.missing.is_empty() => Confidence::Medium,
        (true, _) => Confidence::High,
    };
    advice.confidence = claimed.min(ceiling);
    Ok(advice.by_model(shown))
}

/// The parser's own message would quote the model.
pub(crate) fn parse<T: DeserializeOwned>(reply: &str) -> Result<T, Problem> {
    serde_json::from_str(reply).map_err(|error| {
        invalid(&format!("is not the JSON that was asked for (line {}, column {})", error.line(), error.column()))
    })
}

/// The positions of the excerpts that `ids` name.
pub(crate) fn cited(ids: &[String], shown: &Shown, unsupported: &mut Vec<String>) -> Vec<usize> {
    let mut cited = Vec::new();
    for id in ids {
        match (0..shown.fitted.chunks).find(|position| excerpt_id(*position).eq_ignore_ascii_case(id)) {
            Some(position) if !cited.contains(&position) && cited.len() < MOST_CITED => cited.push(position),
            Some(_) => {}
            None => unsupported.push(format!("It cited \"{}\", which it was not shown.", prose(id, 40))),
        }
    }
    cited
}

pub(crate) fn ungrounded(said: &[String], shown: &Shown, unsupported: &mut Vec<String>) {
    let ground = Ground::new(shown.bundle, shown.fitted, shown.question);
    for term in said.iter().flat_map(|words| ground.lacks(words)) {
        let claim = format!("It mentions \"{}\", which the evidence does not.", text::clip(term, 200));
        if !unsupported.contains(&claim) {
            unsupported.push(claim);
        }
    }
}

/// Some languages put no spaces between words.
pub(crate) fn is_sentence(said: &str, shown: &Shown) -> bool {
    let words = said.split(' ').filter(|word| word.contains(char::is_alphabetic));
    (words.count() > 1 || !said.is_ascii()) && !is_echoed(said, shown.fitted.prompt.instructions)
}

pub(crate) fn invalid(what: &str) -> Problem {
    Reason::InvalidAnswer.because(format!("The model's answer {what}."))
}

/// A model can repeat or make up a secret, so its words are redacted like a log's.
pub(crate) fn prose(said: &str, max_bytes: usize) -> String {
    text::one_line(&Redacted::new(said), max_bytes)
}

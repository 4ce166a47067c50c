//! An answer as Markdown. Text from logs and models can make no link, image, mention, heading or tag.

use forgeyard_domain::{recommendation::Citation, text::printable};

use super::{
    Answer, Preview,
    answer::{facts, headline, numbered, place},
};

pub(super) fn render(answer: &Answer) -> String {
    let recommendation = &answer.recommendation;
    let mut blocks =
        vec![format!("**Summary:** {}", prose(&recommendation.summary)), format!("> {}", prose(&answer.author()))];
    blocks.extend(answer.standing().iter().map(|line| format!("> {}", prose(line))));
    blocks.extend(answer.reproduction().as_deref().map(prose));
    for failure in &recommendation.failures {
        blocks.push(format!("### {}", prose(&headline(failure))));
        blocks.extend(
            Some(facts(failure)).filter(|facts| !facts.is_empty()).map(|facts| format!("**Where:** {}", prose(&facts))),
        );
        blocks.extend(answer.explanation(failure).map(|explanation| format!("**Why:** {}", prose(explanation))));
        blocks.push(format!("**Next:** {}", prose(&failure.next_step)));
        blocks.extend(answer.cited_by(failure).map(citation));
    }
    for (number, parts) in (1..).zip(answer.hypotheses()) {
        let [statement, evidence, experiment] = parts.map(|part| prose(&part));
        blocks.push(format!(
            "### Hypothesis {number}\n\n{statement}\n\n**Evidence:** {evidence}\n\n**Test it:** {experiment}"
        ));
    }
    for diff in recommendation.actions.iter().filter_map(|action| action.diff.as_deref().map(printable)) {
        let fence = ticks(&diff, 3);
        blocks.push(format!(
            "### A draft, which nothing has applied or tested\n\n{fence}diff\n{}\n{fence}",
            diff.trim_end()
        ));
    }
    let others = answer.other_citations();
    blocks.extend((!others.is_empty()).then(|| "### Also cited".to_owned()));
    blocks.extend(others.into_iter().map(citation));
    blocks.extend(answer.caveats().iter().map(|caveat| format!("**Note:** {}", prose(caveat))));
    blocks.push(prose(&answer.footer()));
    blocks.join("\n\n")
}

pub(super) fn preview(preview: &Preview) -> String {
    let mut blocks = vec![prose(&preview.footer())];
    blocks.extend(preview.caveats().map(|caveat| format!("**Note:** {}", prose(&caveat))));
    blocks.extend(preview.citations().map(|cited| citation(&cited)));
    blocks.join("\n\n")
}

fn citation(citation: &Citation) -> String {
    let source = code(&printable(&place(citation)).replace('\n', " "));
    if citation.excerpt.is_none() {
        return source;
    }
    let lines = printable(&numbered(citation).collect::<Vec<_>>().join("\n"));
    let fence = ticks(&lines, 3);
    format!("{source}\n\n{fence}text\n{lines}\n{fence}")
}

/// Any word that is more than letters, digits and the punctuation around them becomes code.
/// Escaping would not do: GitHub finds mentions, references and URLs after it has read the escapes.
pub(super) fn prose(text: &str) -> String {
    let word = |word: &str| {
        let core =
            word.trim_start_matches(['(', '"', '\'']).trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '"', '\'']);
        let is_plain = core.chars().all(|c| c.is_alphanumeric() || !c.is_ascii() || matches!(c, '-' | '\''));
        match word.split_once(core) {
            Some((before, after)) if !is_plain => format!("{before}{}{after}", code(core)),
            _ => word.to_owned(),
        }
    };
    printable(text).split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

fn code(text: &str) -> String {
    let (ticks, pad) = (ticks(text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// More backticks than `text` has in a row.
fn ticks(text: &str, at_least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(at_least, usize::max))
}

use serde_json::json;

use super::*;

fn answer(summary: &str, excerpt: &str) -> Answer {
    let recommendation = json!({
        "id": "r", "generatedBy": "Model", "category": "Debugging", "summary": summary, "confidence": "Medium",
        "evidence": [{"source": "pod/p/test", "firstLine": 9, "lastLine": 10, "excerpt": excerpt}],
        "failures": [{
            "job": "nightly", "step": "test", "exitCode": 1, "test": "total", "file": "cart.sh", "line": 12, "cause": "Test",
            "signature": Digest::of(""), "explanation": "Tax is added twice.", "nextStep": "Add it once.", "evidence": [0, 7, -1],
        }],
        "provenance": {"provider": "gpu", "model": "coder", "schemaVersion": 1, "generatedAt": "2026-01-01T00:00:00Z"},
        "fingerprint": Digest::of(""),
    });
    Answer { task: Some("t".into()), ..Answer::of(serde_json::from_value(recommendation).unwrap()) }
}

#[test]
fn the_verdict_comes_first_and_its_author_is_named() {
    let page = terminal::render(&answer("The total is wrong.", "FAIL total\n  got 12"));
    let expected = "\
The total is wrong.
Model output from coder; check it against the lines below. Confidence: medium.

✗ Test failure: total
  cart.sh:12 · nightly › test · exit code 1
  Tax is added twice.
  Next: Add it once.

  pod/p/test
   9 │ FAIL total
  10 │   got 12

aitask/t
";
    assert_eq!(anstream::adapter::strip_str(&page).to_string(), expected);
}

#[test]
fn untrusted_text_cannot_drive_the_terminal() {
    let page = terminal::render(&answer("a\x1b]0;title\x07b", "c\x1b[2J\u{9b}2J\rd"));
    assert!(
        !page.contains("\x1b]") && !page.contains("\x1b[2J") && !page.contains(['\x07', '\r', '\u{9b}']),
        "{page:?}"
    );
}

#[test]
fn untrusted_text_cannot_become_markdown() {
    let page =
        markdown::render(&answer("Ask @admin, see ![x](http://h.test) or www.h.test.\n# <b>`", "```\n</details>"));
    assert!(
        page.starts_with("**Summary:** Ask `@admin`, see `![x](http://h.test`) or `www.h.test`. `#` `` <b>` ``\n"),
        "{page}"
    );
    assert!(page.contains("````text\n 9 │ ```\n10 │ </details>\n````"), "{page}");
}

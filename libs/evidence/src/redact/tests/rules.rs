use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};

use super::*;

fn redactor(rules: serde_json::Value) -> Result<Redactor, RuleError> {
    Redactor::new(&serde_json::from_value(rules).unwrap())
}

fn assert_rules(rules: serde_json::Value, cases: &str) {
    assert_masks(&redactor(rules).unwrap(), table(cases));
}

#[test]
fn a_known_secret_is_masked_however_it_is_escaped() {
    assert_rules(
        serde_json::json!({"known": ["a \"b\"/é&9"]}),
        r#"x«a "b"/é&9»y
q=«a%20%22b%22%2F%C3%A9%269» «a+%22b%22%2f%c3%a9%269» «a%20%22b%22/%C3%A9%269»
«a \"b\"/é&9» «a \"b\"\/é&9» «a \"b\"/\u00e9&9» «a \\\"b\\\"/é&9»
«61202262222fc3a92639» «61202262222FC3A92639»"#,
    );
}

#[test]
fn a_known_secret_is_masked_in_base64_at_any_alignment() {
    let secret = "t0p???>>>~~~s3cr3t";
    let redactor = redactor(serde_json::json!({"known": [secret]})).unwrap();
    for before in 0..3 {
        let bytes = [&[0xc1; 2][..before], secret.as_bytes(), b"\n"].concat();
        for encoded in [BASE64_STANDARD.encode(&bytes), BASE64_URL_SAFE_NO_PAD.encode(&bytes)] {
            assert_eq!(checked(&redactor, &format!("a {encoded} b")), "a [REDACTED:known-secret] b");
        }
    }
}

#[test]
fn known_secrets_may_overlap_be_short_or_have_lines() {
    assert_rules(
        serde_json::json!({"known": ["abcdefgh", "efghijkl", "", "pin", "{\nfirst-line\n}", "REDACTED"]}),
        "«abcdefghijkl»\nspinning «pin»\n#1 {⏎#1 «first-line»⏎#1 }\n[REDACTED:token] [«REDACTED»:«abcdefgh»]",
    );
}

#[test]
fn a_pattern_masks_its_first_group_or_its_match() {
    assert_rules(
        serde_json::json!({"patterns": [r"ACME-\d+", r"^pin (\d+)$", r"(?s)<<.*?>>", r"x=(\d+)|unset-x"]}),
        "a «ACME-12» b\na⏎pin «1234»⏎b\n«<<a»⏎«b>>»\n«unset-x»\nDB_PASSWORD=«abc-ACME-1»",
    );
}

#[test]
fn an_allowance_spares_only_what_it_covers() {
    assert_rules(
        serde_json::json!({"allow": [r"TEST_PASSWORD=\S+", "hunter"]}),
        "TEST_PASSWORD=fixture99 API_TOKEN=«{R}»⏎fixture99\nDB_PASSWORD=«{P}»",
    );
}

#[test]
fn a_bad_pattern_is_refused_with_its_cause() {
    for field in ["patterns", "allow"] {
        let error = |pattern| redactor(serde_json::json!({field: [pattern]})).unwrap_err();
        assert_eq!(error("a(").to_string(), "the pattern \"a(\" is not valid: unclosed group");
        for pattern in ["", "a*", r"\b", "x|^"] {
            assert!(matches!(error(pattern), RuleError::MatchesEmpty { .. }), "{pattern}");
        }
    }
}

#[test]
fn addresses_are_masked_on_request() {
    assert_rules(
        serde_json::json!({"emails": true}),
        "Author: A <«a.b+c@mail.example.org»>, ask «dev@example.org».
git@git.test:a/b left-pad@1.3.0 actions/checkout@v4.x icon@2x.png Object@1b6d3586
https://ci:«{P}»@git.test/r",
    );
}

#[test]
fn debug_output_holds_no_secret() {
    assert_eq!(format!("{:?}", redactor(serde_json::json!({"known": ["abcdefgh"]})).unwrap()), "Redactor { .. }");
}

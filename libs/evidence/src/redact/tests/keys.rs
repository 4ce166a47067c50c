use super::*;

fn key(label: &str) -> Vec<String> {
    let mut lines: Vec<_> = (0..3).map(|seed| random(&format!("{BASE62}+/"), 64, seed)).collect();
    lines.insert(0, boundary("BEGIN", label));
    lines.extend(["Zm9v".to_owned(), boundary("END", label)]);
    lines
}

fn marked(lines: &[String], prefix: &str, suffix: &str) -> String {
    lines.iter().map(|line| format!("{prefix}«{line}»{suffix}\n")).collect()
}

#[test]
fn each_line_is_masked_and_keeps_what_the_log_put_around_it() {
    for label in ["PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
        let arounds = [
            ("", ""),
            ("", "\r"),
            ("2026-04-23T09:06:21.7Z ", ""),
            ("#12 0.3 ", ""),
            ("+ ", ""),
            ("web_1  | ", ""),
            ("  \"", "\\n\" +"),
            ("{\"log\":\"", "\\n\",\"stream\":\"stdout\"}"),
        ];
        let cases = arounds.map(|(prefix, suffix)| format!("one\n{}two", marked(&key(label), prefix, suffix)));
        assert_masks(&Redactor::default(), cases);
    }
    assert_eq!(redact(&key("PRIVATE KEY").join("\n")), ["[REDACTED:private-key]"; 6].join("\n"));
}

#[test]
fn a_key_on_one_line_is_one_secret() {
    let key = key("PRIVATE KEY");
    let cases = [r"\n", r"\\n", r"\r\n", " ", ""].map(|end| format!("{{\"pem\": \"«{}»\", \"a\": 1}}", key.join(end)));
    assert_masks(&Redactor::default(), cases);
}

#[test]
fn a_key_that_is_cut_or_interrupted_takes_nothing_else_with_it() {
    let key = key("RSA PRIVATE KEY");
    let part = |range: Range<usize>| marked(&key[range], "", "");
    let rest = format!("error: no space left\nFAILED\ncommit {}\n", random("0123456789abcdef", 40, 1));
    assert_masks(
        &Redactor::default(),
        [
            format!("{}{rest}", part(0..3)),
            format!("{rest}{}{rest}", part(2..6)),
            format!("{}warning: slow disk\n{}", part(0..2), part(2..6)),
            format!("{}Proc-Type: 4,ENCRYPTED\n\n{}", part(0..1), part(1..6)),
            format!("«{}»... is not valid\n{rest}", key[..3].join(r"\n")),
            format!("expected {} at the start\n{rest}", key[0]),
            format!("must start with {} and end with {}", key[0], key[5]),
            format!("Private-Lines: 2\n{}{rest}", part(1..3)),
        ],
    );
}

#[test]
fn certificates_and_public_keys_stay() {
    assert_masks(&Redactor::default(), ["CERTIFICATE", "PUBLIC KEY"].map(|label| key(label).join("\n")));
}

//! Tokens are put together from parts, so that no scanner takes this repository for a leak.

mod kept;
mod keys;
mod masked;
mod properties;
mod rules;

use super::*;

const BASE62: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/// The same characters for the same arguments, as random as an issuer's.
fn random(alphabet: &str, length: usize, seed: u64) -> String {
    let mut state = seed;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        char::from(alphabet.as_bytes()[(state >> 33) as usize % alphabet.len()])
    };
    (0..length).map(|_| next()).collect()
}

fn github_token() -> String {
    format!("ghp_{}", random(BASE62, 36, 1))
}

fn boundary(side: &str, label: &str) -> String {
    format!("-----{side} {label}-----")
}

/// Redacts, and checks what holds for any text.
fn checked(redactor: &Redactor, text: &str) -> String {
    let secrets = redactor.secrets(text);
    assert!(secrets.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start), "{text:?}: {secrets:?}");
    assert!(secrets.iter().all(|it| !it.range.is_empty() && !text[it.range.clone()].contains('\n')), "{text:?}");
    let (once, count) = redactor.redact(text.to_owned());
    assert_eq!(count, secrets.len());
    assert_eq!(once.matches('\n').count(), text.matches('\n').count(), "{text:?}");
    assert_eq!(redactor.redact(once.to_string()), (once.clone(), 0), "{text:?}");
    once.0
}

fn redact(text: &str) -> String {
    checked(&Redactor::default(), text)
}

/// Each case has `«` and `»` around exactly what is masked in it.
fn assert_masks(redactor: &Redactor, cases: impl IntoIterator<Item = impl AsRef<str>>) {
    let mut wrong = Vec::new();
    for case in cases {
        let mut text = case.as_ref().replace(['«', '»'], "");
        checked(redactor, &text);
        for Secret { range, .. } in redactor.secrets(&text).into_iter().rev() {
            text.insert(range.end, '»');
            text.insert(range.start, '«');
        }
        if text != case.as_ref() {
            wrong.push(format!("want {}\n got {text}", case.as_ref()));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// A case to a line, with `⏎` for a line end within one. `{R}`, `{H}` and `{P}` stand for a token, hex and a password,
/// and `{S}` for a short token.
fn table(cases: &str) -> Vec<String> {
    let (token, hex) = (random(BASE62, 32, 2), random("0123456789abcdef", 40, 3));
    let cases = cases.replace("{R}", &token).replace("{H}", &hex).replace("{P}", "hunter22");
    let cases = cases.replace("{S}", &["Zq8x", "W2mL", "p9Rt"].concat());
    cases.lines().map(|case| case.replace('⏎', "\n")).collect()
}

#[test]
fn a_text_with_nothing_to_mask_is_not_copied() {
    let text = "error: expected a token\n".repeat(100);
    let address = text.as_ptr();
    assert_eq!(Redactor::default().redact(text).0.as_ptr(), address);
}

#[test]
fn a_hidden_character_does_not_hide_a_secret() {
    assert_eq!(&*Redacted::new(&github_token().replace('_', "_\u{200b}")), "[REDACTED:github-token]");
}

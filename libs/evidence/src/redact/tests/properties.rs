use std::time::{Duration, Instant};

use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::*;

/// What the rules look for, so that a random text gets deep into them.
fn pieces() -> Vec<String> {
    let words = r#"password¦DB_PASSWORD¦token¦API_KEY¦secret¦auth¦sig¦--password¦--password-stdin¦+ echo ¦Authorization¦Bearer ¦Basic ¦Cookie¦https://¦%3A%2F%2F¦%3D¦%40¦@tcp(¦oracle:thin:¦hooks.slack.com/services/¦mysql ¦login ¦machine ¦curl ¦-p¦-u¦-b¦value¦::add-mask::¦Private-Lines: 2¦hunter22¦letmein¦a@b.org¦ACME-1¦eyJhbGciOiJ9¦.eyJ¦sk-¦8Q~¦ZGVwbG95Omh1bnRlcjIy¦[REDACTED:token]¦[REDACTED:¦<![CDATA[¦&quot;¦&amp;¦&#10;¦&lt;¦&gt;¦ name=¦ -> ¦\n¦\"¦</¦: ¦: |¦é¦漢¦***"#;
    let marks = "==::  \n\n\r\t\"\"'\\@/&;,.?$<>()[]{}|-_".chars().map(String::from);
    let made = [
        github_token(),
        random(BASE62, 24, 1),
        random(BASE62, 64, 2) + "\n",
        boundary("BEGIN", "PRIVATE KEY"),
        boundary("END", "PRIVATE KEY"),
    ];
    words.split('¦').map(String::from).chain(marks).chain(made).collect()
}

fn redactors() -> [Redactor; 2] {
    let rules = RedactionRules {
        patterns: vec![r"ACME-\d".to_owned(), r"value=(\S+)".to_owned()],
        allow: vec!["letmein".to_owned()],
        known: vec!["ter22é".to_owned(), "sig".to_owned()],
        emails: true,
    };
    [Redactor::default(), Redactor::new(&rules).unwrap()]
}

static REDACTORS: std::sync::LazyLock<[Redactor; 2]> = std::sync::LazyLock::new(redactors);

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_redacted_once_and_keeps_its_lines(text in any::<String>()) {
        for redactor in &*REDACTORS {
            checked(redactor, &text);
        }
    }

    #[test]
    fn a_text_full_of_near_secrets_is_too(parts in prop::collection::vec(select(pieces()), 0..60)) {
        for redactor in &*REDACTORS {
            checked(redactor, &parts.concat());
        }
    }

    #[test]
    fn nothing_around_a_token_saves_it(parts in prop::collection::vec(select(pieces()), 0..20), at in 0..20usize) {
        let (body, mut parts) = (random(BASE62, 36, 9), parts);
        parts.insert(at.min(parts.len()), format!(" ghp_{body}"));
        prop_assert!(!redact(&parts.concat()).contains(&body));
    }
}

#[test]
fn hostile_text_takes_linear_time() {
    let begin = boundary("BEGIN", "PRIVATE KEY");
    let lines = [begin.clone() + "\n", begin, boundary("END", "PRIVATE KEY") + "\n"];
    let words = ["token=", "token=$a/", "password=\"", "://a:", "curl ", "sk-", "eyJ", "cookie:a=", "bearer ", "key"];
    let layouts = ["&lt;token&gt;", ":token&gt;", "token=$a&amp;", "auth=('", "A_TOKEN  ", " name=token::$"];
    for unit in words.into_iter().chain(layouts).chain(lines.iter().map(String::as_str)) {
        let (text, start) = (unit.repeat((1 << 18) / unit.len()), Instant::now());
        Redactor::default().redact(text);
        // Quadratic work would take minutes.
        assert!(start.elapsed() < Duration::from_secs(10), "{unit}");
    }
}

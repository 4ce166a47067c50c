//! Secrets, through all that happens to a log around the redactor.

use super::*;

pub(crate) fn masked(bytes: impl Into<Vec<u8>>) -> Result<String, Unreadable> {
    let mut out = String::new();
    forgeyard_evidence::mask(&Redactor::default(), bytes.into(), |_, text| out.push_str(&text))?;
    Ok(out)
}

#[test]
fn all_but_the_secret_stays_as_it_was() {
    let log = |secret: &str| format!("2026-04-23T09:06:21Z \x1b[1musing {secret}\x1b[0m \r\n\r\n\tlast");
    assert_eq!(masked(log(&token())).unwrap(), log("[REDACTED:github-token]"));
    assert_eq!(masked("").unwrap(), "");
}

#[test]
fn a_secret_that_the_log_splits_hides_or_clips_is_still_masked() {
    let (token, stamp) = (token(), "2026-04-23T09:06:21.7Z");
    let (head, tail) = token.split_at(12);
    for log in [
        format!("error: {head}\x1b[0m{tail}\n"),
        format!("{stamp} 01O error: {head}\n{stamp} 01O+{tail}\n"),
        format!("{token}\rerror: overdrawn\n"),
        format!("error: {} {token}\n", "x".repeat(365)),
        format!("{token}\tstep\t{stamp} error: in a job's name\n"),
    ] {
        let whole = masked(&*log).unwrap();
        assert_eq!(whole.matches('\n').count(), log.matches('\n').count());
        assert!(![whole, bundle(&*log).to_json()].iter().any(|out| out.contains(&tail[..9])), "{log:?}");
    }
}

#[test]
fn a_secret_in_a_files_name_is_masked() {
    let bundle = bundle(zip(&[(&format!("1_{}.txt", token()), "error: a")]));
    assert!(!bundle.findings.is_empty() && !bundle.to_json().contains(&token()));
}

#[test]
fn patterns_share_a_limit_on_their_number_and_size() {
    let refusal = |pattern: &str, count| {
        let rules = forgeyard_evidence::RedactionRules { patterns: vec![pattern.into(); count], ..Default::default() };
        Redactor::new(&rules).err().map(|error| error.to_string()).unwrap_or_default()
    };
    assert_eq!(refusal(r"key-\w{40}", 1), "");
    assert!(refusal(r"key-\w{40}", 100).contains("too large") && refusal("key", 129).contains("over 128"));
}

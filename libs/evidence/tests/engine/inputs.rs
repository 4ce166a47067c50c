//! Input as it really comes.

use forgeyard_evidence::{MAX_INPUT_BYTES, Unreadable};

use super::*;

fn failing() -> String {
    format!("{}--- FAIL: TestTotal (0.00s)\n    cart_test.go:12: got 9 €, want 10 €\nFAIL\n", routine(40))
}

#[test]
fn every_form_of_a_log_gives_the_same_findings_at_the_same_lines() {
    let (log, stamp) = (failing(), "2026-04-23T09:06:21.7015596Z");
    let each = |dress: &dyn Fn(&str) -> String| log.lines().map(dress).collect::<String>().into_bytes();
    let utf16 = |order: fn(u16) -> [u8; 2]| format!("\u{feff}{log}").encode_utf16().flat_map(order).collect::<Vec<_>>();
    let plain = bundle(&*log);
    assert_eq!(told(&plain), ["Test | TestTotal | cart_test.go:12 | got 9 €, want 10 €"]);
    assert_eq!(plain.chunks[0].first_line, 41);
    for (form, bytes) in [
        ("CRLF", each(&|line| format!("{line}\r\n"))),
        ("CR", each(&|line| format!("{line}\r"))),
        ("no last line end", log.trim_end().into()),
        ("BOM", format!("\u{feff}{log}").into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("colours", each(&|line| format!("\x1b[31m{line}\x1b[0m\n"))),
        ("colours as text", each(&|line| format!("^[[31m{line}^[[0m\n"))),
        ("progress", each(&|line| format!("10%\r99%\r{line}\n"))),
        ("GitHub", each(&|line| format!("{stamp} {line}\n"))),
        ("gh", each(&|line| format!("test\tUnit tests\t{stamp} {line}\n"))),
        ("GitLab", each(&|line| format!("{stamp} 01O {line}\n"))),
        ("Jenkins", each(&|line| format!("[{stamp}] \x1b[8mha:AAAA\x1b[0m{line}\n"))),
        ("gzip", gzip(log.as_bytes())),
        ("zip", zip(&[("build.log", &log)])),
    ] {
        let dressed = bundle(bytes);
        assert_eq!((told(&dressed), shown(&dressed)), (told(&plain), shown(&plain)), "{form}");
        assert_eq!(
            (dressed.chunks[0].first_line, dressed.findings[0].signature),
            (41, plain.findings[0].signature),
            "{form}"
        );
    }
}

#[test]
fn invalid_bytes_spoil_only_themselves() {
    let bundle = bundle([&b"<html>502</html> caf\xe9"[..], &[0; 3000], b"\n", failing().as_bytes()].concat());
    assert_eq!((bundle.findings.len(), bundle.chunks[0].first_line), (1, 42));
}

#[test]
fn gh_labels_name_the_job_and_step() {
    let label = |job: &str| {
        failing().lines().map(|line| format!("{job}\tUnit tests\t2026-04-23T09:06:21Z {line}\n")).collect::<String>()
    };
    let bundle = bundle(label("test (linux)") + &label("test (mac)"));
    let [finding] = &bundle.findings[..] else { panic!("{bundle:?}") };
    assert_eq!((finding.job.as_deref(), finding.step.as_deref()), (Some("test (linux)"), Some("Unit tests")));
    assert_eq!(&*finding.also_in[0], "test (mac)");
}

#[test]
fn githubs_archive_is_read_once_and_only_failed_jobs_count() {
    let (failed, passed) = (job(&failing(), 1), job("error: this one is expected", 0));
    let cancelled = "##[group]Run make\n##[endgroup]\nlinking\n##[error]The operation was canceled.\n";
    let files =
        [("0_lint.txt", &*passed), ("1_test.txt", &failed), ("test/2_Run make.txt", &failed), ("2_mac.txt", cancelled)];
    let bundle = bundle(zip(&files));
    let [finding] = &bundle.findings[..] else { panic!("{bundle:?}") };
    assert_eq!((finding.job.as_deref(), finding.exit_code, finding.also_in.len()), (Some("test"), Some(1), 0));
    assert_eq!(&*bundle.chunks[0].source, "log/1_test.txt");
}

#[test]
fn a_huge_line_is_clipped_around_its_error() {
    let filler = "var a=1;".repeat(130_000);
    let bundle = bundle(job(&format!("{filler} TypeError: cart is not defined {filler}"), 1));
    assert!(
        bundle.findings[0].message.contains("cart is not defined") && shown(&bundle).contains("cart is not defined")
    );
}

#[test]
fn a_log_that_was_cut_off_says_so() {
    let whole = gzip(routine(5000).as_bytes());
    for bytes in
        [format!("Current runner version: '2'\n{}", routine(9)).into_bytes(), whole[..whole.len() / 2].to_vec()]
    {
        let bundle = bundle(bytes);
        assert!(!bundle.passed && bundle.missing[0].reason.contains("cut off"), "{bundle:?}");
    }
}

#[test]
fn what_is_no_log_is_refused_by_name() {
    assert_eq!(read(""), Err(Unreadable::Empty));
    assert_eq!(read("\u{feff} \r\n"), Err(Unreadable::Empty));
    assert_eq!(read(b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0>\0".repeat(9)), Err(Unreadable::Binary));
    assert_eq!(read("<!DOCTYPE html>\n<html><body>Error: sign in</body></html>"), Err(Unreadable::WebPage));
    assert_eq!(read(zip(&[("empty.txt", "")])), Err(Unreadable::NothingInArchive));
    assert!(matches!(read(&zip(&[("a.txt", "text")])[..40]), Err(Unreadable::Damaged(_))));
}

#[test]
fn the_limit_holds_before_and_after_decompression() {
    assert_eq!(read(vec![0; MAX_INPUT_BYTES + 1]), Err(Unreadable::TooLarge(MAX_INPUT_BYTES)));
    assert_eq!(read(gzip(&[b'a'; 1 << 20]).repeat(257)), Err(Unreadable::ExpandsTooFar(MAX_INPUT_BYTES)));
    let within_1000 = |bytes| Engine::new(&Redactor::default(), 99).limited_to(1000).add(input(bytes));
    assert_eq!(
        within_1000(zip(&[("a", &"a".repeat(600)), ("b", &"b".repeat(600))])),
        Err(Unreadable::ExpandsTooFar(1000))
    );
}

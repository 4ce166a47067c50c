//! What code concludes from a log.

use forgeyard_domain::recommendation::Cause;
use forgeyard_evidence::{Basis, Outcome};

use super::*;

#[test]
fn distinct_failures_stay_distinct_and_repeats_fold() {
    let fail = |test: &str| format!("--- FAIL: {test} (0.00s)\n    a_test.go:3: wrong\n");
    let bundle = bundle(job(&[fail("TestA"), fail("TestB"), fail("TestA")].concat(), 1));
    assert_eq!(told(&bundle), ["Test | TestA | a_test.go:3 | wrong", "Test | TestB | a_test.go:3 | wrong"]);
    assert_ne!(bundle.findings[0].signature, bundle.findings[1].signature);
}

#[test]
fn a_green_log_has_no_failure_whatever_it_prints() {
    let noisy = "ERROR: connection refused, retrying\nTraceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: 1";
    assert!(bundle(job(noisy, 0)).passed);
    for log in
        [job(noisy, 0), format!("{noisy}\n12 passed in 0.4s\n"), "test error_is_reported ... ok\n0 errors\n".into()]
    {
        assert_eq!(told(&bundle(&*log)), [""; 0], "{log}");
    }
}

#[test]
fn every_green_fixture_has_no_failure_and_every_other_has_one() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/logs")).unwrap() {
        let path = entry.unwrap().path();
        let found = told(&bundle(std::fs::read(&path).unwrap()));
        assert_eq!(
            found.is_empty(),
            ["-green.log", "-flaky.log"].iter().any(|end| path.to_string_lossy().ends_with(end)),
            "{path:?}: {found:?}"
        );
    }
}

#[test]
fn the_environment_is_not_blamed_on_the_code() {
    for (output, cause) in [
        ("curl: (22) The requested URL returned error: 502", Cause::Network),
        ("error: could not write target/debug/a.o: No space left on device (os error 28)", Cause::Resources),
        (
            "remote: Invalid username or token.\nfatal: Authentication failed for 'https://git.example/a.git/'",
            Cause::Permission,
        ),
        ("--- FAIL: TestSave (0.00s)\n    a_test.go:3: write /tmp/a: no space left on device", Cause::Resources),
    ] {
        assert_eq!(bundle(job(output, 1)).findings[0].cause, cause, "{output}");
    }
}

#[test]
fn a_test_about_a_502_is_still_a_test_failure() {
    let log = "--- FAIL: TestRetriesOn502 (0.00s)\n    a_test.go:3: got 2 calls, want 3";
    assert_eq!(bundle(job(log, 1)).findings[0].cause, Cause::Test);
}

#[test]
fn an_unknown_tools_error_beats_the_wrappers_that_pass_it_on() {
    let log =
        "docs/a.md:7 heading levels skip a step\nnpm ERR! code ELIFECYCLE\nnpm ERR! Failed at the a@1.0.0 lint script.";
    assert_eq!(told(&bundle(job(log, 1))), ["Unknown | docs/a.md:7 | docs/a.md:7 heading levels skip a step"]);
}

#[test]
fn a_silent_failure_is_given_as_its_last_words() {
    let bundle = bundle(job("copying assets\nlinking", 1));
    let finding = &bundle.findings[0];
    assert_eq!((finding.basis, finding.cause, &*finding.message), (Basis::LastWords, Cause::Unknown, "linking"));
    assert_eq!(read(job("linking", 137)).unwrap().findings[0].cause, Cause::Resources);
}

#[test]
fn a_fix_that_the_log_prints_is_kept() {
    let bundle = bundle(job("error: generated files are stale\nPlease run `make generate` and commit the result.", 1));
    assert!(bundle.findings[0].fix.as_ref().unwrap().contains("make generate"));
}

#[test]
fn the_systems_own_account_outranks_the_logs() {
    let outcome = Outcome {
        source: "status".into(),
        text: "OOMKilled".into(),
        exit_code: Some(137),
        cause: Some(Cause::Resources),
    };
    let bundle = within(8000, [Input { outcome: Some(outcome), ..input("error: retrying\n") }]).unwrap();
    assert_eq!(told(&bundle), ["Resources | OOMKilled"]);
}

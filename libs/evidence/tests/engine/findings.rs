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

#[test]
fn an_ignored_report_does_not_hide_the_error_that_ended_the_step() {
    let causes = |before: &str| -> Vec<_> {
        let bundle = bundle(job(&format!("{before}\n+ tar czf a.tgz a\ngzip: stdout: No space left on device"), 2));
        bundle.findings.iter().map(|finding| finding.cause).collect()
    };
    let failed = "--- FAIL: TestA (0.00s)\n    a_test.go:3: bad\nFAIL";
    assert_eq!(causes("./a.py:3:1: F401 'os' imported but unused"), [Cause::Resources, Cause::Lint]);
    assert_eq!(causes(&format!("{failed}\nok  \tshop\t0.01s")), [Cause::Resources, Cause::Test]);
    assert_eq!(causes(failed), [Cause::Test, Cause::Resources]);
}

#[test]
fn one_error_in_two_files_of_one_name_is_two_failures() {
    let error = |folder| format!("src/{folder}/index.ts(3,1): error TS2304: Cannot find name 'x'.\n");
    assert_eq!(bundle(error("cart") + &error("user")).findings.len(), 2);
}

#[test]
fn tidying_up_is_no_recovery_and_a_retry_that_worked_is() {
    for (log, failures) in [
        ("Error: deploy failed\nRollback successful\nDone.", 1),
        ("curl: (7) Failed to connect to db port 80\nserver is up", 0),
        ("#4 ERROR: no cache to import\n#7 DONE 0.1s", 0),
    ] {
        assert_eq!(bundle(log).findings.len(), failures, "{log}");
    }
}

#[test]
fn a_warning_nearby_does_not_set_the_cause() {
    let log = "WARNING: Retrying after Connection reset by peer\nError: 2 migrations are not applied";
    assert_eq!(bundle(job(log, 1)).findings[0].cause, Cause::Unknown);
}

//! Which lines are shown, and in what order.

use super::*;

#[test]
fn a_cause_far_from_the_end_comes_first_and_whole() {
    let error = "ERROR: schema check\n    field price: a number is wanted\n    field name: too long\n";
    let log = job(&format!("{}{error}{}make: *** [all] Error 2", routine(3000), routine(3000)), 2);
    assert!(bundle(log).chunks[0].text.contains(error.trim_end()));
}

#[test]
fn errors_of_a_step_that_passed_do_not_lead() {
    let log = format!(
        "##[group]Run setup\n##[endgroup]\n{}{}",
        "error: no cache\n".repeat(9),
        job("the lock file is stale", 1)
    );
    assert_eq!(told(&bundle(log)), ["Unknown | the lock file is stale"]);
}

#[test]
fn repeats_do_not_crowd_out_a_rare_line() {
    let repeats =
        |from: usize| (from..from + 4000).map(|n| format!("ERROR poll {n} found nothing\n")).collect::<String>();
    let log = job(&format!("{}ERROR the index is corrupt\n{}", repeats(1), repeats(4000)), 1);
    assert!(bundle(log).chunks[0].text.contains("the index is corrupt"));
}

#[test]
fn what_a_passing_run_printed_too_counts_for_less() {
    let usual = format!("{}ERROR: no telemetry endpoint at 10:41\n", routine(300));
    let log = job(&format!("the checksum has changed\n{}", usual.replace("41", "52")), 1);
    let redactor = Redactor::default();
    let mut engine = Engine::new(&redactor, DEFAULT_MAX_BYTES);
    engine.add_baseline(job(&usual, 0).into()).unwrap();
    engine.add(input(&*log)).unwrap();
    assert!(told(&bundle(log))[0].contains("telemetry"));
    assert_eq!(told(&engine.finish()), ["Unknown | the checksum has changed"]);
}

#[test]
fn the_failing_command_and_the_tail_are_shown() {
    let text = shown(&bundle(job(&format!("error: a\n{}the end", routine(2000)), 2)));
    assert!(["Run make", "the end", "exit code 2"].iter().all(|line| text.contains(line)), "{text}");
    assert!(text.lines().count() < 60, "spare room is not filled with repeats: {text}");
}

#[test]
fn one_long_log_does_not_crowd_out_another() {
    let logs = [job(&format!("{}error: first", routine(900)), 1), job("error: second", 1)];
    let text = shown(&within(1500, logs.map(input)).unwrap());
    assert!(text.contains("error: first") && text.contains("error: second"));
}

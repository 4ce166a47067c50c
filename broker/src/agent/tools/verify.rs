//! A round's checks: the guard, and then the sandbox. What the drafter says of its patch counts for nothing.

use forgeyard_domain::{
    digest::Digest,
    recommendation::{ActionType, SuggestedAction},
    repair::{Edit, Fault, Finding, Verification},
};
use forgeyard_evidence::{Basis, Bundle, Finding as Failure};
use forgeyard_repair::{Part, bisect::Showed};
use serde::{Deserialize, Serialize};

use super::{
    Output, Reach, approval,
    request_repair::for_drafter,
    trial::{Halt, LOST, Trials, Tried},
};
use crate::{
    agent::{
        Call, out_of_turn,
        sandbox::{Load, Permit},
        source,
    },
    step::StepError,
};

const NOTE: &str = "guarded";

/// What the guard let through, so that following its Jobs takes no download.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Guarded {
    diff: String,
    adds_tests: bool,
}

enum Checked {
    Passed,
    Rejected(Vec<Finding>, Box<Bundle>),
    Halted(Halt),
}

pub(super) async fn run(reach: &mut Reach<'_>) -> Result<Output, StepError> {
    let (call, repair) = (reach.call, reach.memory.repair.as_ref().ok_or_else(out_of_turn)?);
    let (edits, base) = (&repair.draft.as_ref().ok_or_else(out_of_turn)?.0.edits, &repair.verification.base);
    let permit = approval::given_at(call, repair.step).await?;
    let (diff, checked) = match guard(call, base, edits).await? {
        Ok(Guarded { diff, adds_tests }) => (Some(diff), sandbox(reach, &permit, edits, adds_tests).await?),
        Err(findings) => (None, Checked::Rejected(findings, Box::default())),
    };
    let (patch, mut verification) = (diff.as_ref().map(Digest::of), repair.verification.clone());
    let mut chunks = Vec::new();
    let message = match (checked, patch) {
        (Checked::Passed, Some(patch)) => {
            verification.passed(patch);
            "The guard let the patch through, and the command passes with it.".to_owned()
        }
        (Checked::Rejected(findings, log), _) => {
            let (message, signature) = (rejection(&findings), signature(&findings, &log));
            verification.rejected(patch, findings, signature);
            if verification.next().is_some() {
                chunks = for_drafter(reach, base, &log, edits).await?;
            }
            format!("{message}{}", escalation(&repair.verification, &verification))
        }
        (Checked::Halted(halt), _) => {
            verification.outcome = halt.outcome();
            if halt == Halt::Lost { LOST.to_owned() } else { verification.to_string() }
        }
        (Checked::Passed, None) => return Err(out_of_turn()),
    };
    let source = permit.proposal.source.map(|it| it.repository).unwrap_or_default();
    let draft = patch.map(|digest| SuggestedAction { type_: ActionType::DraftSourcePatch, source, digest, diff });
    Ok(Output { message, chunks, draft, is_source: true, verification: Some(verification), settles_jobs: true })
}

async fn guard(call: &Call<'_>, base: &str, edits: &[Edit]) -> Result<Result<Guarded, Vec<Finding>>, StepError> {
    if let Some(guarded) = call.step.run.noted(NOTE).await? {
        return Ok(Ok(guarded));
    }
    let (_, checked) = source::guarded(call, base, edits).await?;
    let checked = checked.map(|patch| Guarded { adds_tests: patch.adds_tests(), diff: patch.diff });
    if let Ok(guarded) = &checked {
        call.step.run.note(NOTE, guarded).await?;
    }
    Ok(checked)
}

/// The fix is first tried against the tests as they were, so that nothing added to them can be what makes it pass.
async fn sandbox(reach: &Reach<'_>, permit: &Permit, edits: &[Edit], adds_tests: bool) -> Result<Checked, StepError> {
    let commit = &permit.proposal.source.as_ref().ok_or_else(out_of_turn)?.commit;
    let mut trials = Trials::of(reach.call).await?;
    let before = trials.known(Load { commit, patch: None }).filter(|it| it.showed == Showed::Fails);
    let before = before.ok_or_else(out_of_turn)?.log;
    let parts = [
        (Part::Fix, "Trying the fix."),
        (Part::Tests, "Trying the new tests without the fix."),
        (Part::Whole, "Trying the fix with the new tests."),
    ];
    for (part, what) in parts.into_iter().take(if adds_tests { 3 } else { 1 }) {
        let Tried { showed, log, .. } =
            match trials.run(reach, permit, Load { commit, patch: Some((edits, part)) }, what).await? {
                Ok(tried) => tried,
                Err(halt) => return Ok(Checked::Halted(halt)),
            };
        let finding = match (part, showed) {
            (Part::Tests, Showed::Fails) if hides_a_failure(&before, &log) => Fault::TestProvesNothing
                .found("with it, a test that had failed no longer does. Put it last, or leave it out"),
            (Part::Tests, Showed::Fails) if fails_anew(&before, &log) => continue,
            (Part::Tests, _) => {
                Fault::TestProvesNothing.found("without the fix, it adds no failure. Mend it, or leave it out")
            }
            (_, Showed::Passes) => continue,
            (_, Showed::Flaky) => Fault::Flaky.found(&failures(&log)),
            _ => Fault::StillFails.found(&failures(&log)),
        };
        return Ok(Checked::Rejected(vec![finding], Box::new(log)));
    }
    Ok(Checked::Passed)
}

/// The command failed before the test was added, so that it still fails shows nothing. Only some failures are listed.
fn fails_anew(before: &Bundle, with_tests: &Bundle) -> bool {
    let is_new = |new: &&Failure| {
        before.findings.iter().all(|old| old.signature != new.signature && (new.test.is_none() || old.test != new.test))
    };
    with_tests.unlisted > before.unlisted
        || with_tests.findings.iter().filter(is_new).any(|it| it.basis != Basis::LastWords && !it.is_bare())
}

/// Whether tests were run, and one that had failed is not among those that do. What was added has then switched it off.
fn hides_a_failure(before: &Bundle, with_tests: &Bundle) -> bool {
    let tests = |log: &Bundle| log.findings.iter().filter_map(|it| it.test.clone()).collect::<Vec<_>>();
    let failing = tests(with_tests);
    !failing.is_empty() && with_tests.unlisted == 0 && !tests(before).iter().all(|test| failing.contains(test))
}

fn failures(log: &Bundle) -> String {
    let told = log
        .findings
        .iter()
        .map(|it| it.test.iter().chain([&it.message]).map(|it| &**it).collect::<Vec<_>>().join(": "));
    told.collect::<Vec<_>>().join("; ")
}

/// A log's words vary from run to run, and its signatures do not.
fn signature(findings: &[Finding], log: &Bundle) -> Digest {
    let detail = |finding: &Finding| finding.detail.clone().filter(|_| log.findings.is_empty()).unwrap_or_default();
    let mut parts: Vec<_> = findings.iter().map(|it| format!("{} {}", it.fault, detail(it))).collect();
    parts.extend(log.findings.iter().map(|it| it.signature.to_string()));
    parts.sort();
    Digest::of_parts(parts)
}

fn rejection(findings: &[Finding]) -> String {
    let check = findings.first().map(|it| it.check.to_string().to_lowercase()).unwrap_or_default();
    let mut messages: Vec<_> = findings.iter().map(|it| it.message.as_str()).collect();
    messages.dedup();
    format!("The {check} rejected the patch. {}", messages.join(" "))
}

fn escalation(before: &Verification, after: &Verification) -> String {
    match after.drafters.first().filter(|_| after.drafters != before.drafters && after.next().is_some()) {
        Some(next) => format!(" That model has failed so before, so {next} takes over."),
        None => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use forgeyard_evidence::{Engine, Input, Log, Redactor};

    use super::*;

    fn failing(tests: &str) -> Bundle {
        let lines =
            tests.split(' ').map(|test| format!("--- FAIL: Test{test} (0.00s)\n    a_test.go:9: wrong {test}\n"));
        let (redactor, bytes) = (Redactor::default(), lines.collect::<String>().into());
        let mut engine = Engine::new(&redactor, 1000);
        engine.add(Input { log: Some(Log { bytes, ..Log::default() }), ..Input::default() }).unwrap();
        engine.finish()
    }

    #[test]
    fn a_new_test_must_add_a_failure_and_take_none_away() {
        let judged =
            |before, after| [fails_anew, hides_a_failure].map(|check| check(&failing(before), &failing(after)));
        assert_eq!(
            [judged("A", "A B"), judged("A", "A"), judged("A", "B")],
            [[true, false], [false, false], [true, true]]
        );
        assert_eq!(judged("A B C D E F G H I", "A B C D E F G H I J"), [true, false]);
    }

    #[test]
    fn format_1_reads_whole() {
        crate::format_1::reads_whole::<Guarded>("guarded.note");
    }
}

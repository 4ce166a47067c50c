//! A log, a JUnit report or an archive of them, through redaction, ranking and the readers of build tools.

use forgeyard_advisor::{by_rules, hypotheses_by_rules};
use forgeyard_evidence::{Bundle, DEFAULT_MAX_BYTES, Engine, Input, Log, Redactor, mask};

pub fn run(data: &[u8]) {
    let _ = mask(&Redactor::default(), data.to_vec(), |_, _| {});
    let Some(bundle) = bundle(data) else { return };
    assert!(bundle.chunks.iter().map(|chunk| chunk.text.len()).sum::<usize>() <= DEFAULT_MAX_BYTES);
    for chunk in &bundle.chunks {
        assert!(chunk.first_line >= 1 && chunk.text.split('\n').count() as i64 == chunk.lines(), "{chunk:?}");
    }
    assert_eq!(serde_json::from_str::<Bundle>(&bundle.to_json()).unwrap().digest(), bundle.digest());
    [by_rules(&bundle), hypotheses_by_rules(&bundle)].into_iter().for_each(crate::is_sound);
}

pub(crate) fn bundle(data: &[u8]) -> Option<Bundle> {
    let (redactor, log) =
        (Redactor::default(), Log { source: "log".to_owned(), bytes: data.to_vec(), ..Log::default() });
    let mut engine = Engine::new(&redactor, DEFAULT_MAX_BYTES);
    engine.add(Input { log: Some(log), ..Input::default() }).ok()?;
    engine.finish().unless_empty().ok()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let all = ["libs/evidence/tests/logs", "libs/evaluation/suite"].into_iter().flat_map(crate::files);
    all.filter(|(name, _)| name.ends_with(".log") || name.ends_with(".xml")).map(|(_, bytes)| bytes).collect()
}

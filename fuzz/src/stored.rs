//! What we wrote, after it has been in other hands: a recommendation, a pull request's comment, and a case with its evidence.

use forgeyard_advisor::{by_rules, study::trial::recorded};
use forgeyard_domain::recommendation::Recommendation;
use forgeyard_evaluation::Suite;
use forgeyard_evidence::Redactor;
use serde_json::json;

pub fn run(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
    if let Ok(recommendation) = serde_json::from_str::<Recommendation>(first) {
        assert!(crate::report(&recommendation, Some(rest)).contains(forgeyard_report::COMMENT_MARKER));
        return;
    }
    let mut suite = Suite::default();
    let _ = suite.add("a.case.yaml", data, |_| Err(String::new()));
    for case in suite.stage(&Redactor::default()).unwrap_or_default() {
        case.by_rules();
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let bundles = crate::log::seeds().into_iter().step_by(20).filter_map(|log| crate::log::bundle(&log));
    let failures = bundles.map(|bundle| (json!({"gathered": bundle}), by_rules(&bundle)));
    let studies = crate::study::built_in().into_iter().map(|seed| {
        let (kind, analysis) = crate::study::analysis(&seed).unwrap();
        let asked: serde_json::Value = serde_json::from_slice(seed.split(|it| *it == b'\n').next().unwrap()).unwrap();
        (json!({"type": asked["type"], "gathered": analysis}), kind.open(&analysis).unwrap().by_rules())
    });
    let both = failures.chain(studies).flat_map(|(mut case, advice)| {
        (case["name"], case["expect"]) = (json!("a"), json!({"mentions": ["a"]}));
        let recommendation = recorded(advice);
        [case.to_string(), format!("{}\n{}", json!(recommendation), crate::report(&recommendation, None))]
    });
    both.map(String::into_bytes).collect()
}

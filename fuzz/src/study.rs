//! A study's files. The input is a line of JSON that says what is asked, then each file under a line `==> NAME FORMAT`.

use forgeyard_advisor::study::{Analysis, Asked, Kind, Reading};
use forgeyard_evaluation::{Case, Suite};
use forgeyard_evidence::{Log, Redactor};
use serde_json::{Value, json};

const NEXT_FILE: &str = "\n==> ";

pub fn run(data: &[u8]) {
    if let Some((kind, analysis)) = analysis(data) {
        let stored = serde_json::from_str(&analysis.to_json()).unwrap();
        crate::is_sound(kind.open(&stored).unwrap().by_rules());
    }
}

pub(crate) fn analysis(data: &[u8]) -> Option<(Kind, Analysis)> {
    let text = String::from_utf8_lossy(data);
    let mut parts = text.split(NEXT_FILE);
    let Case { type_, parameters, question, object, custom_type: custom, now, .. } =
        serde_json::from_str(parts.next()?).ok()?;
    let (kind, redactor) = (forgeyard_copilot::study(type_?)?, Redactor::default());
    let mut reading = Reading::new(kind, &redactor);
    for part in parts {
        let (heading, text) = part.split_once('\n')?;
        let (name, format) = heading.split_once(' ')?;
        let log = Log { source: name.to_owned(), bytes: text.into(), ..Log::default() };
        reading.add(log, serde_json::from_value(json!(format)).ok()).ok()?;
    }
    // As in the built-in suite, whose dates are of the days before.
    let now = now.or("2027-01-01T00:00:00Z".parse().ok())?;
    Some((kind, reading.finish(Asked { parameters, question, object, now, residency: None, custom }).ok()?))
}

fn framed(mut case: Value) -> Vec<u8> {
    let files = std::mem::replace(&mut case["evidence"], json!([]));
    let file = |file: &Value| {
        let [name, format, text] = ["name", "format", "text"].map(|key| file[key].as_str().unwrap_or_default());
        format!("{NEXT_FILE}{name} {format}\n{text}")
    };
    format!("{case}{}", files.as_array().unwrap().iter().map(file).collect::<String>()).into()
}

pub(crate) fn built_in() -> Vec<Vec<u8>> {
    let suite = Suite::built_in().unwrap();
    let studies = suite.cases().filter(|case| !case.task_type().is_about_a_failure());
    studies.map(|case| framed(json!(Case { expect: Default::default(), note: None, ..case.clone() }))).collect()
}

/// With the formats that the suite has no case of.
pub fn seeds() -> Vec<Vec<u8>> {
    let alone = |type_: &'static str, folder| {
        crate::files(folder).into_iter().map(move |(name, bytes)| {
            let file = json!({"name": name, "text": String::from_utf8(bytes).unwrap()});
            framed(json!({"name": "", "type": type_, "evidence": [file]}))
        })
    };
    let mut seeds = built_in();
    seeds.extend(alone("MigrationAssistance", "studies/migration/tests/migration/fixtures"));
    seeds.extend(alone("PipelineOptimization", "studies/pipeline/tests/pipeline/fixtures"));
    seeds.extend(crate::files("fuzz/seeds").into_iter().map(|(_, bytes)| bytes));
    seeds
}

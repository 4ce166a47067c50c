//! Each module has a target's `run`, which panics if an input breaks a rule, and the `seeds` that fuzzing starts from.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a panic is how a target reports")]

pub mod answer;
#[path = "../../libs/evaluation/tests/suite/inventor.rs"]
mod inventor;
pub mod log;
pub mod patch;
pub mod stored;
pub mod study;

use std::{fs, path::Path, sync::LazyLock};

use forgeyard_advisor::{Advice, study::trial::recorded};
use forgeyard_domain::{digest::Digest, recommendation::Recommendation, step::Context};
use forgeyard_report::Report;
use serde_json::json;

/// The files of a folder of the repository, with their names.
fn files(folder: &str) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder)).unwrap();
    entries
        .map(Result::unwrap)
        .map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap()))
        .collect()
}

/// Whatever was read, the API server must take the answer, the next reader must get it back, and it must be printable.
fn is_sound(advice: Advice) {
    static SCHEMA: LazyLock<jsonschema::Validator> =
        LazyLock::new(|| jsonschema::validator_for(schemars::schema_for!(Recommendation).as_value()).unwrap());
    let recommendation = recorded(advice);
    let stored = json!(recommendation);
    if let Err(error) = SCHEMA.validate(&stored) {
        panic!("{}: {error}", error.instance_path());
    }
    assert_eq!(serde_json::from_value::<Recommendation>(stored).unwrap(), recommendation);
    report(&recommendation, None);
}

fn report(recommendation: &Recommendation, existing: Option<&str>) -> String {
    let context = &Context::new(Digest::of(""), Vec::new());
    let report = Report { namespace: "ci", task: "t", subject: "job/j", recommendation, context, withheld: false };
    forgeyard_report::slack(&report);
    forgeyard_report::comment(existing, &report)
}

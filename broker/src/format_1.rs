//! What was stored in format 1 still opens whole. A type that is private to a module is tested there, with `reads_whole`.

use std::{collections::BTreeSet, fs, path::PathBuf};

use forgeyard_advisor::study::Analysis;
use forgeyard_crds as crds;
use forgeyard_domain::{
    agent::Proposal,
    audit::{Chained, Event},
    bisect::Bisection,
    budget::Usage,
    source::{ChangeProposal, ChangeText, Checkout},
    trigger::{Delivery, Sighting},
};
use forgeyard_evidence::Bundle;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    answers::Answer,
    captures::Capture,
    journal::Journal,
    ledger,
    repeat::{Original, Thinking},
    store::{Record, tests::at},
};

fn sample(part: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../tests/format-1", part].iter().collect()
}

/// The records in the files that `pattern` matches, of which there must be some.
fn stored(pattern: &str) -> Vec<Value> {
    let pattern = globset::Glob::new(&format!("**/{pattern}")).unwrap().compile_matcher();
    let paths = walkdir::WalkDir::new(sample("store")).into_iter().map(|entry| entry.unwrap().into_path());
    let texts = paths.filter(|path| path.is_file() && pattern.is_match(path)).map(|path| fs::read(path).unwrap());
    let records = |text: Vec<u8>| serde_json::Deserializer::from_slice(&text).into_iter().collect::<Vec<_>>();
    let all: Vec<Value> = texts.flat_map(records).map(Result::unwrap).collect();
    assert!(!all.is_empty(), "the sample has no {}", pattern.glob());
    all
}

#[track_caller]
fn whole<T: Serialize + DeserializeOwned>(stored: &Value) -> T {
    let read = T::deserialize(stored).unwrap();
    assert_eq!(&json!(read), stored);
    read
}

#[track_caller]
pub(crate) fn reads_whole<T: Serialize + DeserializeOwned>(pattern: &str) {
    for record in stored(pattern) {
        whole::<T>(&record);
    }
}

#[track_caller]
pub(crate) fn journal_reads_whole<T: Serialize + DeserializeOwned>(root: &str) {
    reads_whole::<Chained<T>>(&format!("store/{root}/*.jsonl"));
}

#[test]
fn records_read_whole() {
    journal_reads_whole::<Event>("audit");
    journal_reads_whole::<ledger::Entry>("ledger");
    reads_whole::<Answer>("answers/*");
    reads_whole::<Capture>("{captures,green}/*");
    reads_whole::<jiff::Timestamp>("notified/*");
    reads_whole::<Sighting>("sightings/*");
    reads_whole::<Record>("runs/*.json");
    reads_whole::<Proposal>("begun.note");
    reads_whole::<Bisection>("bisect.note");
    reads_whole::<ChangeText>("change.note");
    reads_whole::<Checkout>("checkout.note");
    reads_whole::<Vec<String>>("commits.note");
    reads_whole::<ChangeProposal>("opened.note");
    reads_whole::<String>("opening.note");
    reads_whole::<Original>("original.note");
    reads_whole::<Delivery>("report-*.note");
    reads_whole::<BTreeSet<String>>("secrets.note");
    reads_whole::<(i32, Usage)>("spent.note");
    reads_whole::<Thinking>("thought.note");
}

#[tokio::test]
async fn every_chain_verifies() {
    let store = at(&sample("store")).await.unwrap();
    for root in ["audit", "history", "ledger"] {
        let (journal, mut records) = (Journal::<Value>::new(store.clone(), root), 0);
        for chain in journal.chains(None).await.unwrap() {
            let verified = journal.verify(&chain, None).await.unwrap();
            assert_eq!(verified.fault, None);
            records += verified.records as usize;
        }
        assert_eq!(records, stored(&format!("store/{root}/*.jsonl")).len());
    }
}

#[test]
fn resources_read_whole_and_each_tasks_evidence_opens() {
    let all: Value = serde_json::from_slice(&fs::read(sample("resources.json")).unwrap()).unwrap();
    let mut kinds = BTreeSet::new();
    for object in all["items"].as_array().unwrap() {
        let kind = object["kind"].as_str().unwrap();
        kinds.insert(kind.to_owned());
        match kind {
            "AiAgentRun" => drop(resource::<crds::AiAgentRun>(object)),
            "AiConnection" => drop(resource::<crds::AiConnection>(object)),
            "AiDecision" => drop(resource::<crds::AiDecision>(object)),
            "AiEvaluation" => drop(resource::<crds::AiEvaluation>(object)),
            "AiPolicy" => drop(resource::<crds::AiPolicy>(object)),
            "AiProvider" => drop(resource::<crds::AiProvider>(object)),
            "AiTask" => evidence_opens(&resource(object)),
            "AiTrigger" => drop(resource::<crds::AiTrigger>(object)),
            "ModelRoute" => drop(resource::<crds::ModelRoute>(object)),
            other => panic!("{other} is no kind of ours"),
        }
    }
    assert_eq!(kinds.len(), 9, "{kinds:?}");
}

/// A spec is as a person spelled it, such as `0` for `0.00`, so only its fields are compared. The API server stores 1.0 as 1.
fn resource<T: Serialize + DeserializeOwned>(stored: &Value) -> T {
    let read = T::deserialize(stored).unwrap();
    let plain = |object: &Value| {
        let status = with_leaves(&object["status"], |leaf| leaf.as_f64().map_or_else(|| leaf.clone(), Value::from));
        (with_leaves(&object["spec"], |_| Value::Null), status)
    };
    assert_eq!(plain(&json!(read)), plain(stored));
    read
}

fn with_leaves(value: &Value, change: fn(&Value) -> Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| with_leaves(item, change)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name, with_leaves(field, change))).collect(),
        leaf => change(leaf),
    }
}

fn evidence_opens(task: &crds::AiTask) {
    let Some(context) = task.context() else { return };
    let blob = &stored(&format!("blobs/{}", context.bundle.hex()))[0];
    match forgeyard_copilot::study(task.spec.type_) {
        Some(kind) => assert!(kind.open(&whole::<Analysis>(blob)).is_ok(), "{}", task.spec.type_),
        None => drop(whole::<Bundle>(blob)),
    }
}

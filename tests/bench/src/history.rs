//! Queries over a long history, which is written straight into the store.

use std::{fs, path::Path};

use forgeyard_domain::digest::Digest;
use forgeyard_rig::{Installation, Tenant, get, items, text, verdict};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::meters::{peak_mib, rounded, seconds};

/// As the broker packs them.
const PER_OBJECT: usize = 500;
const RUNS_PER_SIGNATURE: usize = 20;

pub(crate) fn measure() -> Value {
    json!({"history": {"10000": over(10_000), "100000": over(100_000)}})
}

fn over(records: usize) -> Value {
    let (installation, tenant) = (Installation::start(), Tenant::new());
    write(&installation.directory.path().join("store"), &tenant.name, records);
    let query = |name: &str, query: Value| {
        let mut task = Value::Null;
        let changes = json!({"type": "NaturalLanguageQuery", "evidence": null, "parameters": {"query": query}});
        let took = seconds(|| task = tenant.ask(name, changes));
        let found = &task["status"]["recommendation"]["query"];
        assert!(!items(&found["rows"]).is_empty() && found["searched"] == records, "{task:#}");
        rounded(took)
    };
    let explain = |name: &str| rounded(seconds(|| assert_eq!(verdict(&tenant.ask(name, json!({}))).0, "Succeeded")));
    let on_main = json!({"field": "Branch", "operator": "Is", "value": "main"});
    json!({
        "groupSeconds": query("group", json!({"groupBy": ["Test"]})),
        "filterSeconds": query("filter", json!({"filters": [on_main], "since": "7d"})),
        "similarSeconds": query("similar", json!({"similarTo": "expected 17 items in the basket, got 18"})),
        "firstExplanationSeconds": explain("first"),
        "nextExplanationSeconds": explain("next"),
        "brokerMiB": peak_mib(&installation.broker),
    })
}

/// One failure a minute. History is never verified, so its hashes need not chain.
fn write(store: &Path, namespace: &str, records: usize) {
    let uid = text(&get(&format!("namespace/{namespace}"))["metadata"]["uid"]).to_owned();
    let (journal, words) =
        (store.join(format!("history/{namespace}/{uid}")), store.join(format!("tenants/{uid}/failures")));
    [&journal, &words].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    let (kinds, now) = (records / RUNS_PER_SIGNATURE, Timestamp::now());
    let signature = |kind: usize| Digest::of(format!("failure {kind}"));
    for kind in 0..kinds {
        let said = json!({
            "signature": signature(kind), "cause": "Test", "job": "test", "test": format!("basket::case_{kind}"),
            "file": format!("src/basket/part_{}.rs", kind % 50),
            "message": format!("expected {kind} items in the basket, got {}", kind + 1),
        });
        fs::write(words.join(signature(kind).hex()), said.to_string()).unwrap();
    }
    let line = |sequence: usize| {
        let (run, branch) = (Digest::of(sequence.to_string()), ["main", "topic"][sequence % 2]);
        let record = json!({
            "id": format!("{sequence:026}"), "time": now - SignedDuration::from_mins((records - sequence) as i64),
            "chain": {"namespace": namespace, "uid": uid}, "sequence": sequence,
            "kind": "Failed", "run": run, "task": format!("red-{sequence}"),
            "failures": [{"signature": signature(sequence % kinds), "place": signature(sequence % 50)}],
            "origin": {"repository": format!("acme/shop-{}", sequence % 7), "pipeline": "ci", "branch": branch},
            "previous": run, "hash": run,
        });
        format!("{record}\n")
    };
    for first in (1..=records).step_by(PER_OBJECT) {
        let lines: String = (first..first + PER_OBJECT).map(line).collect();
        fs::write(journal.join(format!("{first:012}.jsonl")), lines).unwrap();
    }
}

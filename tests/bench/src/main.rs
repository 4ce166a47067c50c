//! `make bench`: what a task costs, against what the API server alone needs for one. docs/performance.md has the method.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a benchmark that went wrong has no figures")]

mod history;
mod load;
mod meters;
mod pods;
mod tasks;

use std::{fs, process::ExitCode};

use forgeyard_rig::{merged, root};
use serde_json::Value;

/// Each with the least and the most that it may be.
const TARGETS: [(&str, f64, f64); 5] = [
    ("latencyRatio", 0.0, 5.0),
    ("burstRatio", 0.4, f64::INFINITY),
    ("operatorMiB", 0.0, 64.0),
    ("brokerMiB", 0.0, 128.0),
    ("growth", 0.0, 1.25),
];

/// Each part that is named adds its figures to target/bench.json.
fn main() -> ExitCode {
    let file = root().join("target/bench.json");
    let mut all: Value = serde_json::from_slice(&fs::read(&file).unwrap_or_default()).unwrap_or_default();
    let mut is_missed = false;
    for part in std::env::args().skip(1) {
        let figures = match &*part {
            "tasks" => tasks::measure(),
            "history" => history::measure(),
            "pods" => pods::measure(),
            _ => panic!("the parts are tasks, history and pods"),
        };
        println!("{figures:#}");
        for (name, least, most) in TARGETS {
            if let Some(figure) = figures[name].as_f64().filter(|figure| !(least..=most).contains(figure)) {
                eprintln!("MISSED: {name} is {figure}, outside {least} to {most}");
                is_missed = true;
            }
        }
        all = merged(all, figures);
        fs::create_dir_all(root().join("target")).unwrap();
        fs::write(&file, format!("{all:#}\n")).unwrap();
    }
    if is_missed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

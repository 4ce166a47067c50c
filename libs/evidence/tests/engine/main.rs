//! The engine as its callers see it: bytes in, a bundle out.
#![expect(clippy::unwrap_used, reason = "helpers of tests")]

mod findings;
mod formats;
mod inputs;
mod junit;
mod likeness;
mod links;
mod masking;
mod properties;
mod ranking;

use std::io::{Cursor, Write};

use flate2::{Compression, write::GzEncoder};
use forgeyard_evidence::{Bundle, DEFAULT_MAX_BYTES, Engine, Input, Log, Redactor, Unreadable};

fn input(bytes: impl Into<Vec<u8>>) -> Input {
    Input { log: Some(Log { source: "log".into(), bytes: bytes.into(), ..Log::default() }), ..Input::default() }
}

fn within(max_bytes: usize, inputs: impl IntoIterator<Item = Input>) -> Result<Bundle, Unreadable> {
    let redactor = Redactor::default();
    let mut engine = Engine::new(&redactor, max_bytes);
    inputs.into_iter().try_for_each(|input| engine.add(input))?;
    Ok(engine.finish())
}

fn read(bytes: impl Into<Vec<u8>>) -> Result<Bundle, Unreadable> {
    within(DEFAULT_MAX_BYTES, [input(bytes)])
}

fn bundle(bytes: impl Into<Vec<u8>>) -> Bundle {
    read(bytes).unwrap()
}

/// One line for each finding.
fn told(bundle: &Bundle) -> Vec<String> {
    let tell = |it: &forgeyard_evidence::Finding| {
        let place = it.file.as_ref().map(|file| format!("{file}:{}", it.line.unwrap_or_default()));
        let parts = [
            Some(it.cause.to_string()),
            it.test.as_ref().map(ToString::to_string),
            place,
            Some(it.message.to_string()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" | ")
    };
    bundle.findings.iter().map(tell).collect()
}

fn shown(bundle: &Bundle) -> String {
    bundle.chunks.iter().map(|chunk| format!("{}\n", chunk.text)).collect()
}

fn routine(lines: usize) -> String {
    (0..lines).map(|n| format!("Compiling unit{n} v1.{}.0\n", n % 7)).collect()
}

/// A GitHub Actions job with one step.
fn job(output: &str, exit_code: i32) -> String {
    let end = if exit_code == 0 {
        String::new()
    } else {
        format!("##[error]Process completed with exit code {exit_code}.\n")
    };
    format!(
        "Current runner version: '2.330.0'\n##[group]Run make\nmake\n##[endgroup]\n{output}\n{end}Cleaning up orphan processes\n"
    )
}

/// Put together here, so that no scanner takes this file for a leak.
fn token() -> String {
    format!("ghp_{}", "a1B2c3D4e".repeat(4))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A pattern is compiled only when a log first needs it, which is too late to learn that it is wrong.
#[test]
fn every_built_in_pattern_compiles() {
    let literal = regex::Regex::new(r##"regex!\(\s*(?:r?"([^"]*)"|r#"((?s:.)*?)"#)"##).unwrap();
    let (mut paths, mut count) = (vec![std::path::PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/src"))], 0);
    while let Some(path) = paths.pop() {
        if let Ok(entries) = path.read_dir() {
            paths.extend(entries.map(|entry| entry.unwrap().path()));
            continue;
        }
        for found in literal.captures_iter(&std::fs::read_to_string(&path).unwrap()) {
            let pattern = found.get(1).or(found.get(2)).unwrap().as_str();
            assert!(regex::Regex::new(pattern).is_ok(), "{path:?}: {pattern}");
            count += 1;
        }
    }
    assert!(count > 10, "{count}");
}

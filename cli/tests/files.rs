//! The command on files, as a developer runs it: with no cluster.
#![expect(clippy::unwrap_used, reason = "helpers of tests")]

use std::{
    io::Write,
    process::{Command, Stdio},
    sync::mpsc,
};

use axum::{Router, http::HeaderMap, routing::post};
use serde_json::{Value, json};

const LOG: &str =
    "DB_PASSWORD=hunter22x\nbadge 4711 for s3cr3t-value\n--- FAIL: TestTotal (0.00s)\n    cart_test.go:12: got 9\n";

struct Ran {
    code: i32,
    out: String,
    err: String,
}

/// Runs `forgeyard ai` beside a few files, with `LOG` as its input.
fn run(arguments: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let report = r#"<testsuite><testcase name="a"/></testsuite>"#;
    for (name, text) in
        [("build.log", LOG), ("junit.xml", report), ("empty.log", ""), ("cut.xml", &report[..31]), ("log.xml", LOG)]
    {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    std::fs::File::create(folder.path().join("huge.log")).unwrap().set_len(257 << 20).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_forgeyard"));
    command
        .current_dir(&folder)
        .env("KUBECONFIG", "none")
        .env("KEY", "s3cr3t-value")
        .arg("ai")
        .args(arguments.split(' '));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // Most commands end without reading it.
    let _ = child.stdin.take().unwrap().write_all(LOG.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

fn json_of(arguments: &str) -> Value {
    let ran = run(&format!("{arguments} -o json"));
    assert_eq!(ran.code, 0, "{}", ran.err);
    serde_json::from_str(&ran.out).unwrap()
}

#[test]
fn a_piped_log_is_explained_by_rules() {
    let expected = "\
Test TestTotal failed: got 9
Rules output, no model. Confidence: high.

✗ Test failure: TestTotal
  cart_test.go:12
  Next: Run TestTotal on its own, and start at cart_test.go:12.

  stdin
  3 │ --- FAIL: TestTotal (0.00s)
  4 │     cart_test.go:12: got 9

4 lines read · 1 secret masked
";
    assert_eq!(run("explain-failure -").out, expected);
}

#[test]
fn logs_and_reports_are_read_together() {
    let answer = json_of("explain-failure build.log junit.xml empty.log");
    assert_eq!(answer["recommendation"]["failures"][0]["test"], "TestTotal");
    assert_eq!(answer["recommendation"]["tests"]["passed"], 1);
    assert_eq!(answer["context"]["missing"][0]["source"], "empty.log");
}

#[test]
fn a_preview_is_the_bundle_that_an_answer_rests_on() {
    let preview = json_of("preview build.log");
    assert_eq!(preview["id"], json_of("explain-failure build.log")["context"]["bundle"]);
    let best = json!({"source": "build.log", "firstLine": 3, "lastLine": 4, "text": LOG.lines().skip(2).collect::<Vec<_>>().join("\n")});
    assert_eq!((&preview["chunks"][0], &preview["redactions"]), (&best, &json!(1)));
    assert_eq!(json_of("preview build.log --max-bytes 60")["chunks"], json!([best]));
    for format in ["text", "markdown", "yaml", "ron"] {
        let out = run(&format!("preview build.log -o {format}")).out;
        assert!(out.contains("got 9") && !out.contains("hunter22x"), "{out}");
    }
}

#[test]
fn redact_takes_a_teams_own_rules() {
    let out = run(r"redact - --redact badge\s(\d+) --redact-env KEY --allow hunter22x").out;
    assert!(out.contains("hunter22x") && !out.contains("4711") && !out.contains("s3cr3t"), "{out}");
    assert_eq!(out.lines().count(), LOG.lines().count());
}

#[test]
fn bad_usage_and_unreadable_input_exit_2_and_say_why() {
    for (arguments, why) in [
        ("explain-failure nope.log", "there is no file nope.log"),
        ("explain-failure empty.log", "empty.log is empty"),
        ("explain-failure cut.xml", "cut off"),
        ("explain-failure build.log log.xml", "log.xml is not a JUnit report"),
        ("explain-failure .", "is a directory"),
        ("explain-failure - --baseline -", "only once"),
        ("explain-failure job/a build.log", "by itself"),
        ("explain-failure job/a --redact-emails", "are for files"),
        ("explain-failure build.log --question why", "needs a model"),
        ("explain-failure build.log --model m", "--url"),
        ("preview huge.log", "256 MiB"),
        ("redact build.log --redact (", "unclosed"),
        ("redact build.log --redact-env UNSET_NAME", "unset or empty"),
    ] {
        let ran = run(arguments);
        assert!(ran.code == 2 && ran.err.contains(why) && ran.out.is_empty(), "{arguments}: {}", ran.err);
    }
}

#[test]
fn a_named_model_gets_redacted_evidence_and_is_checked() {
    let (sender, requests) = mpsc::channel();
    let reply = move |headers: HeaderMap, body: String| async move {
        sender.send((headers["authorization"].clone(), body)).unwrap();
        let answer = json!({"evidence": ["E1"], "summary": "tax.go is wrong.", "failures": {}, "confidence": "High"});
        json!({"choices": [{"message": {"content": answer.to_string()}}]}).to_string()
    };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let model = format!("--api openai --model m --api-key-env KEY --url http://{}", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, Router::new().route("/v1/chat/completions", post(reply))).into_future());

    let advice = &json_of(&format!("explain-failure build.log {model}/v1"))["recommendation"];
    assert_eq!((&advice["generatedBy"], &advice["confidence"]), (&json!("Model"), &json!("Low")));
    assert!(advice["unsupported"][0].as_str().unwrap().contains("tax.go"));
    let (authorization, body) = requests.recv().unwrap();
    assert_eq!(authorization, "Bearer s3cr3t-value");
    assert!(body.contains("badge") && !body.contains("hunter22x") && !body.contains("s3cr3t"), "{body}");

    let ran = run(&format!("explain-failure build.log {model}/wrong"));
    assert!(ran.code == 1 && ran.err.contains("404"), "{}", ran.err);
}

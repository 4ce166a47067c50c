//! What the cluster tests and the benchmark share: kubectl, tenants, our parts as processes, and stand-ins for models.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a failed helper should fail its test")]
#![allow(clippy::new_without_default, reason = "making one changes a cluster")]

mod agent;
mod ci;
mod console;
mod evaluation;
mod model;
mod person;
mod processes;
mod shop;
mod tenant;

use std::{
    fmt::Debug,
    io::Write,
    net::{TcpListener, UdpSocket},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::{Value, json};

pub use self::{agent::*, ci::*, console::*, evaluation::*, model::*, person::*, processes::*, shop::*, tenant::*};

pub const INSTALL: &str = "forgeyard-ai";
pub const MODELS: &str = "forgeyard-ai-models";

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// Our own programs are built beside the benchmark, and above the tests.
pub fn binary(name: &str) -> PathBuf {
    std::env::current_exe().unwrap().ancestors().skip(1).find(|folder| !folder.ends_with("deps")).unwrap().join(name)
}

/// A variable of its own, so that the tests can never fall back on the user's current context.
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command
        .env("KUBECONFIG", std::env::var("FORGEYARD_TEST_KUBECONFIG").expect("run these tests with `make test`"))
        .current_dir(root());
    command
}

/// Gives stdout, or stderr if the command fails.
pub fn run(command: &mut Command, stdin: &str) -> Result<String, String> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr) + &text(&output.stdout)) }
}

/// `words` are split at spaces.
pub fn try_kubectl(words: &str, stdin: &str) -> Result<String, String> {
    run(command("kubectl").args(words.split_whitespace()), stdin)
}

pub fn kubectl(words: &str) -> String {
    try_kubectl(words, "").unwrap_or_else(|error| panic!("kubectl {words}: {error}"))
}

pub fn apply(object: &Value) {
    try_kubectl("apply -f -", &object.to_string()).unwrap();
}

/// `Null` if there is no such object.
pub fn get(words: &str) -> Value {
    serde_json::from_str(&kubectl(&format!("get --ignore-not-found -o json {words}"))).unwrap_or_default()
}

pub fn helm_template(words: &str) -> Result<String, String> {
    let fixed = ["template", "forgeyard-ai", "charts/forgeyard-ai", "--namespace", INSTALL, "--kube-version", "1.34.3"];
    run(command("helm").args(fixed).args(words.split_whitespace()), "")
}

/// One of our admission policies only audits, until this is dropped.
pub struct Unenforced(&'static str);

impl Unenforced {
    pub fn new(policy: &'static str) -> Self {
        let off = Self(policy);
        off.bind(json!(["Audit"]));
        off
    }

    /// As Helm, so that the next upgrade meets no conflict.
    fn bind(&self, actions: Value) {
        let (binding, patch) = (
            format!("validatingadmissionpolicybinding/forgeyard-ai-{}", self.0),
            json!({"spec": {"validationActions": actions}}),
        );
        kubectl(&format!("patch {binding} --field-manager helm --type merge -p {patch}"));
    }
}

impl Drop for Unenforced {
    fn drop(&mut self) {
        self.bind(json!(["Deny", "Audit"]));
    }
}

#[track_caller]
pub fn until<T: Debug>(mut look: impl FnMut() -> T, holds: impl Fn(&T) -> bool) -> T {
    let seconds = std::env::var("FORGEYARD_TEST_PATIENCE").map_or(240, |seconds| seconds.parse().unwrap());
    let (started, patience) = (Instant::now(), Duration::from_secs(seconds));
    loop {
        let seen = look();
        if holds(&seen) {
            return seen;
        }
        assert!(started.elapsed() < patience, "gave up waiting; last saw {seen:#?}");
        std::thread::sleep(Duration::from_millis(150));
    }
}

pub fn manifest(path: &str) -> Value {
    let text = std::fs::read_to_string(root().join(path)).unwrap();
    Value::deserialize(serde_yaml::Deserializer::from_str(&text)).unwrap()
}

pub fn resource(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "ai.forgeyard.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// As a JSON merge patch does.
pub fn merged(mut base: Value, changes: Value) -> Value {
    let (Some(fields), Value::Object(changed)) = (base.as_object_mut(), &changes) else { return changes };
    for (key, change) in changed {
        let old = fields.remove(key).unwrap_or_default();
        if !change.is_null() {
            fields.insert(key.clone(), merged(old, change.clone()));
        }
    }
    base
}

pub fn condition<'a>(object: &'a Value, type_: &str) -> &'a Value {
    items(&object["status"]["conditions"]).iter().find(|condition| condition["type"] == type_).unwrap_or(&Value::Null)
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A task's reason and message.
pub fn verdict(task: &Value) -> (&str, &str) {
    let succeeded = condition(task, "Succeeded");
    (text(&succeeded["reason"]), text(&succeeded["message"]))
}

pub fn outcomes(task: &Value) -> Vec<&str> {
    items(&task["status"]["attempts"]).iter().map(|attempt| text(&attempt["outcome"])).collect()
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// The API server's own count of status writes to tasks, with those that changed nothing.
pub fn task_status_writes() -> u64 {
    let is_write = |line: &&str| {
        line.starts_with("apiserver_request_total{")
            && [r#"resource="aitasks""#, r#"subresource="status""#].iter().all(|label| line.contains(label))
    };
    kubectl("get --raw /metrics")
        .lines()
        .filter(is_write)
        .map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap())
        .sum()
}

/// Whether `hack/stack` has furnished the cluster with images and weights.
pub fn has_pods() -> bool {
    std::env::var_os("FORGEYARD_TEST_MODEL_SHA256").is_some()
}

/// The provider that the demo uses, with a pretend GPU.
pub fn smoke_test_provider(managed: Value) -> Value {
    let mut spec = manifest("hack/smoke-test-provider.yaml")["spec"].take();
    spec["managed"]["weights"]["url"]["files"][0]["sha256"] =
        json!(std::env::var("FORGEYARD_TEST_MODEL_SHA256").unwrap_or_else(|_| "0".repeat(64)));
    let spec = merged(
        spec,
        json!({"price": {"gpuHour": "3.60"}, "managed": {"resources": {"limits": {"nvidia.com/gpu": 1}}}}),
    );
    merged(spec, json!({"managed": managed}))
}

pub fn pods_of(provider: &str) -> Vec<Value> {
    items(&get(&format!("pods -n {MODELS} -l ai.forgeyard.dev/provider={provider}"))["items"]).to_vec()
}

/// An address of this host that pods can reach. Connecting a UDP socket sends nothing.
pub fn address_for_pods() -> std::net::IpAddr {
    let node = kubectl("get nodes -o jsonpath={.items[0].status.addresses[?(@.type==\"InternalIP\")].address}");
    let socket = UdpSocket::bind("0.0.0.0:0").unwrap();
    socket.connect((node.split_whitespace().next().unwrap(), 9)).unwrap();
    socket.local_addr().unwrap().ip()
}

/// Runs a shell command in the pod that has the test volumes.
pub fn in_cluster(script: &str) -> Result<String, String> {
    try_kubectl("exec -i -n default volumes -- sh", script)
}

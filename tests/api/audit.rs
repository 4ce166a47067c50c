//! The audit log, retention and purging, on a volume and in a real MinIO.

use std::{fs, process::Command};

use forgeyard_domain::digest::Digest;
use serde_json::{Value, json};

use crate::support::*;

fn outside(model: &MockServer) -> Value {
    merged(model.provider(), json!({"endpoint": {"locality": "External", "residency": "EU"}}))
}

fn let_out(more: Value) -> Value {
    merged(json!({"egress": {"dataClasses": ["Internal"]}}), more)
}

/// Restarting the broker is what makes it sweep now.
fn sweep(installation: &mut Installation) {
    let sweeps = |installation: &Installation| installation.logs().matches("swept the store").count();
    installation.broker = None;
    let before = sweeps(installation);
    installation.start_broker();
    until(|| sweeps(installation), |count| *count > before);
}

#[test]
#[ignore = "needs an API server"]
fn an_egress_is_on_record_before_it_is_answered_and_outlives_its_task() {
    let (mut installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::hanging());
    let admin = installation.admin(&tenant);
    tenant.admins_policy(let_out(json!({})));
    tenant.route(&[&tenant.provider("hosted", outside(&model))]);
    tenant.start("t", json!({}));
    model.until_open(1);
    let (record, sent) = (admin.records(&tenant.name, "Egress").remove(0), model.requests().remove(0).1);
    assert_eq!(
        [&record["host"], &record["dataClasses"], &record["bytes"], &record["body"], &record["policies"][0]["name"]],
        [
            &json!(model.url["http://".len()..]),
            &json!(["Internal"]),
            &json!(sent.len()),
            &json!(Digest::of(&sent)),
            &json!(tenant.name)
        ]
    );

    tenant.kubectl("delete aitask/t");
    sweep(&mut installation);
    let id = text(&record["id"]);
    assert_eq!(
        (admin.json(&format!("audit show {id}")), admin.run(&format!("audit show {id} --body")).into()),
        (record.clone(), sent)
    );
    assert_eq!(admin.records(&tenant.name, "Read")[0]["what"], format!("body/{id}"));
    let between = |flags: &str| admin.run(&format!("audit list -n {} {flags}", tenant.name)).contains(id);
    let time = text(&record["time"]);
    assert_eq!(
        ["--since 1h".into(), format!("--since {time}"), format!("--until {time}")].map(|flags| between(&flags)),
        [true, true, false]
    );
}

#[test]
#[ignore = "needs an API server"]
fn nothing_is_sent_that_cannot_be_put_on_record() {
    let (installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    tenant.route(&[&tenant.provider("model", model.provider())]);
    until(|| installation.admin(&tenant).records(&tenant.name, "Change"), |changes| !changes.is_empty());
    let chain = installation.directory.path().join("store/audit").join(&tenant.name);
    fs::remove_dir_all(&chain).unwrap();
    fs::write(chain, "in the way").unwrap();
    assert_eq!((verdict(&tenant.ask("t", json!({}))).0, model.requests().len()), ("StoreFailed", 0));
}

#[test]
#[ignore = "needs an API server"]
fn changes_and_denials_are_recorded_once_even_across_an_outage() {
    let (mut installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    let (admin, hosted) = (installation.admin(&tenant), tenant.provider("hosted", outside(&model)));
    let changes = |namespace: &str, name: &str| -> Vec<Value> {
        let all = admin.records(namespace, "Change").into_iter();
        all.filter(|record| record["object"]["name"] == name).map(|record| record["change"].clone()).collect()
    };
    tenant.route(&[&hosted, "rules"]);
    tenant.policy(json!({"redaction": {"patterns": ["the-leaked-word"]}}));
    tenant.ask("passed-over", json!({}));
    until(|| (changes(&tenant.name, "own").len(), admin.records(&tenant.name, "Denial").len()), |seen| *seen == (1, 1));

    installation.broker = None;
    tenant.policy(json!({"enabled": false}));
    tenant.ask("refused", json!({}));
    kubectl(&format!("delete aiprovider {hosted}"));
    installation.start_broker();
    until(|| changes(INSTALL, &hosted), |seen| *seen == ["Created", "Deleted"]);
    until(|| changes(&tenant.name, "own"), |seen| *seen == ["Created", "Updated"]);
    let denials = until(|| admin.records(&tenant.name, "Denial"), |denials| denials.len() > 1);
    assert!(denials.iter().map(|it| text(&it["reason"])).eq(["EgressNotAllowed", "Disabled"]), "{denials:#?}");
    assert!(!installation.stored().contains("the-leaked-word"));
}

#[test]
#[ignore = "needs an API server"]
fn verify_finds_an_edit_and_an_anchor_finds_a_cut() {
    let (mut installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    let (admin, verify) = (installation.admin(&tenant), format!("audit verify -n {}", tenant.name));
    tenant.route(&[&tenant.provider("model", model.provider())]);
    until(|| admin.records(&tenant.name, "Change"), |changes| !changes.is_empty());
    tenant.ask("t", json!({}));
    let whole = admin.json(&verify)["items"][0].take();
    let anchored = format!("{verify} --anchor {}", text(&whole["head"]));
    admin.run(&anchored);
    // As docs/audit.md tells an outsider to.
    for line in admin.run(&format!("audit list -n {} -o jsonl", tenant.name)).lines() {
        let (sealed, hash) = line.rsplit_once(r#","hash":"#).unwrap();
        assert_eq!(hash, format!(r#""{}"}}"#, Digest::of(sealed)));
    }

    admin.is_refused("audit verify -n typo", "no records to verify");
    let settled = format!("store/ledger/{}/{}/000000000002.jsonl", tenant.name, text(&whole["chain"]["uid"]));
    let settled = installation.directory.path().join(settled);
    let line = fs::read(&settled).unwrap();
    fs::write(&settled, &line[..50]).unwrap();
    admin.is_refused(&verify, "In the ledger: Record 2 cannot be read");
    assert_eq!(admin.json("usage")["items"][0]["unsettled"], 1);
    fs::write(settled, line).unwrap();

    let last = format!("store/audit/{}/{}/000000000002.jsonl", tenant.name, text(&whole["chain"]["uid"]));
    let last = installation.directory.path().join(last);
    fs::write(&last, fs::read_to_string(&last).unwrap().replace("127.0.0.1", "127.0.0.2")).unwrap();
    admin.is_refused(&verify, "Record 2 has been changed");
    fs::remove_file(last).unwrap();
    admin.is_refused(&verify, "The records after 1 are missing");
    installation.start_broker();
    admin.is_refused(&anchored, "the anchor is in no chain");
}

#[test]
#[ignore = "needs an API server"]
fn retention_takes_bodies_and_records_apart_and_a_tenant_can_hasten_neither() {
    let (mut installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    let admin = installation.admin(&tenant);
    tenant.route(&[&tenant.provider("model", model.provider())]);
    tenant.ask("t", json!({}));
    tenant.policy(json!({"retention": {"requests": "0s", "audit": "0s"}}));
    sweep(&mut installation);
    let body = format!("audit show {} --body", text(&admin.records(&tenant.name, "Egress")[0]["id"]));
    admin.run(&body);
    tenant.admins_policy(json!({"retention": {"requests": "0s"}}));
    sweep(&mut installation);
    admin.is_refused(&body, "past retention.requests");
    assert_eq!(admin.json("purge --dry-run --secret-env PATH")["unsearched"], 1);

    tenant.admins_policy(json!({"retention": {"audit": "0s"}}));
    sweep(&mut installation);
    assert!(admin.records(&tenant.name, "Egress").is_empty());
    assert!(admin.run(&format!("audit verify -n {}", tenant.name)).contains("Whole"));
}

/// A secret that no rule could know gets out, and is then purged.
fn leak_and_purge(installation: &Installation) {
    let (tenant, model) = (Tenant::new(), MockServer::saying(good_answer()));
    let admin = installation.admin(&tenant);
    tenant.admins_policy(let_out(json!({})));
    tenant.route(&[&tenant.provider("hosted", outside(&model))]);
    tenant.ask("clean", json!({}));
    tenant.log(&LOG.replace("got 4", "got plum \"orchard\" nine"));
    tenant.ask("leaky", json!({}));
    let purge = |flags: &str| -> Value {
        let words = format!("purge --secret-file - -o json {flags}");
        serde_json::from_str(&admin.try_run(&words, "\u{feff}plum \"orchard\" nine\r\n").unwrap()).unwrap()
    };
    installation.user(&tenant, "owner", &["admin"]).is_refused("purge --secret-file README.md", "forgeyard-ai-purge");
    let planned = purge("--dry-run");
    assert_eq!((&planned["tasks"], items(&planned["sent"]).len()), (&json!([format!("{}/leaky", tenant.name)]), 1));
    assert_eq!(purge(""), planned);

    assert_eq!(purge(""), json!({"removed": [], "tasks": [], "runs": [], "sent": [], "unsearched": 1}));
    assert_eq!(tenant.kubectl("get aitasks -o name").trim(), "aitask.ai.forgeyard.dev/clean");
    let egress = admin.records(&tenant.name, "Egress");
    let bodies =
        egress.iter().map(|record| admin.try_run(&format!("audit show {} --body", text(&record["id"])), "").is_ok());
    assert!(bodies.eq([true, false]));
    assert_eq!(admin.records(&tenant.name, "Purge")[0]["removed"], planned["removed"]);
    admin.run("audit verify -A");
}

#[test]
#[ignore = "needs an API server"]
fn a_purge_leaves_no_trace_of_the_secret_and_a_whole_chain() {
    let installation = Installation::start();
    leak_and_purge(&installation);
    assert!(!installation.stored().contains("orchard") && !installation.logs().contains("orchard"));
}

#[test]
#[ignore = "needs an API server"]
fn a_bucket_keeps_all_that_a_volume_does() {
    let (data, port) = (tempfile::tempdir().unwrap(), free_port());
    fs::create_dir(data.path().join("bucket")).unwrap();
    let mut minio = Command::new(std::env::var("FORGEYARD_TEST_MINIO").unwrap());
    minio.env_clear().env("HOME", data.path()).envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off")]);
    minio.envs([("MINIO_ROOT_USER", "forgeyard"), ("MINIO_ROOT_PASSWORD", "only-for-this-test")]);
    let minio =
        Process::start(minio.args(["server", "--quiet", "--address", &format!("127.0.0.1:{port}")]).arg(data.path()));
    let ready = format!("http://127.0.0.1:{port}/minio/health/cluster");
    until(|| run(Command::new("curl").args(["--noproxy", "*", "-fsS", &ready]), ""), Result::is_ok).unwrap();
    let mut installation = Installation::start();
    installation.store = format!("--s3-bucket bucket --s3-prefix ai/store --s3-endpoint http://127.0.0.1:{port}");
    let keys = [("AWS_ACCESS_KEY_ID", "forgeyard"), ("AWS_SECRET_ACCESS_KEY", "only-for-this-test")];
    installation.restart_broker("", &keys);
    leak_and_purge(&installation);

    let (tenant, model) = (Tenant::new(), MockServer::saying(good_answer()));
    tenant.route(&[&tenant.provider("model", model.provider())]);
    tenant.admins_policy(json!({"rateLimit": {"callsPerHour": 1}}));
    tenant.ask("paid", json!({}));
    installation.restart_broker("", &keys);
    assert_eq!(outcomes(&tenant.ask("reused", json!({}))), ["Succeeded"]);
    assert_eq!(outcomes(&tenant.ask("another", json!({"question": "Why?"}))), ["RateLimitReached"]);
    let admin = installation.admin(&tenant);
    assert_eq!(admin.json(&format!("usage -n {}", tenant.name))["items"][0]["cost"], "0.002");
    admin.run("audit verify -A");
    assert!(data.path().join("bucket/ai/store/ledger").join(&tenant.name).is_dir());

    drop(minio);
    assert_eq!((verdict(&tenant.ask("outage", json!({}))).0, model.requests().len()), ("StoreFailed", 1));
}

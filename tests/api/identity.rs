//! Users with few rights get no text through a task that they could not read themselves, and none of another tenant's.

use serde_json::{Value, json};

use crate::support::*;

fn grant(tenant: &Tenant, name: &str, rule: &str) {
    tenant.kubectl(&format!("create role {name} {rule}"));
    tenant.kubectl(&format!("create rolebinding {name} --role {name} --user author"));
}

#[test]
#[ignore = "needs an API server"]
fn an_author_must_be_able_to_read_all_that_a_task_would_quote() {
    let tenant = Tenant::new();
    let author = Person::new(None, &tenant, Some("author"));
    let refusal = |changes: Value| {
        let task =
            merged(resource("AiTask", "", merged(task_spec(), changes)), json!({"metadata": {"generateName": "t-"}}));
        author.create(&task).err().unwrap_or_default()
    };
    grant(&tenant, "tasks", "--verb create,get --resource aitasks");
    assert!(refusal(json!({})).contains("may not get the ConfigMap log"));
    grant(&tenant, "one-map", "--verb get --resource configmaps --resource-name log");
    assert_eq!(refusal(json!({})), "");
    let mut evidence = vec![json!({"configMap": {"name": "log", "key": "k"}}); 16];
    evidence[15] = json!({"configMap": {"name": "payroll", "key": "k"}, "optional": true});
    assert!(refusal(json!({"evidence": evidence})).contains("may not get the ConfigMap payroll"));

    grant(&tenant, "one-log", "--verb get --resource pods/log --resource-name mine");
    assert!(refusal(about("Pod", "mine")).contains("may not get pods here"));
    grant(&tenant, "pods", "--verb get --resource pods");
    assert_eq!(refusal(about("Pod", "mine")), "");
    for subject in [about("Pod", "theirs"), about("Job", "mine")] {
        assert!(refusal(subject).contains("may not get pods/log"));
    }
    grant(&tenant, "logs", "--verb get --resource pods/log");
    assert!(refusal(about("Job", "mine")).contains("may not get that Job"));
}

#[test]
#[ignore = "needs an API server"]
fn sensitive_text_stays_out_of_status_and_is_served_by_tier() {
    let (installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    let echoing = MockServer::replying(400, json!({"error": {"message": "bad prompt: FAIL cart_total"}}));
    let trusted = |model: &MockServer| {
        merged(model.provider(), json!({"allowedDataClasses": ["Internal", "SourceCode", "Restricted"]}))
    };
    let plain = tenant.provider("plain", model.provider());
    tenant.route(&[
        &plain,
        &tenant.provider("echoing", trusted(&echoing)),
        &tenant.provider("trusted", trusted(&model)),
    ]);
    tenant.log(&format!("##[group]Run ./cart.sh\n##[endgroup]\n{LOG}##[error]Process completed with exit code 1.\n"));
    let source = tenant.ask("source", json!({"dataClasses": ["SourceCode"]}));
    tenant.kubectl("label configmap/log ai.forgeyard.dev/data-class=Restricted");
    let restricted = tenant.ask("restricted", json!({"dataClasses": ["Public"]}));
    for task in [&source, &restricted] {
        assert_eq!(outcomes(task), ["DataClassNotAllowed", "ProviderRejected", "Succeeded"]);
        assert_eq!(task["status"]["recommendation"]["evidence"][0]["source"], "configmap/log/build.log");
    }
    assert!(!(tenant.get("aitasks").to_string() + &tenant.kubectl("events") + &installation.logs()).contains("cart"));

    let body = installation.admin(&tenant).records(&tenant.name, "Egress").remove(0)["id"].take();
    for (name, role, expected) in [
        ("plain", "view", [false, false, false]),
        ("source", "forgeyard-ai-source-context", [true, false, true]),
        ("security", "forgeyard-ai-security-context", [true, true, true]),
    ] {
        let user = installation.user(&tenant, name, &["forgeyard-ai-user", role]);
        let commands = [
            "recommendations show source".into(),
            "recommendations show restricted".into(),
            format!("audit show {} --body", text(&body)),
        ];
        assert_eq!(
            commands.map(|words| user.try_run(&words, "").unwrap_or_default().contains("cart_total")),
            expected,
            "{name}"
        );
    }
    // The broker does not leave it to the command to pick the right account.
    let token = tenant.kubectl("create token forgeyard-ai-reader --audience forgeyard-ai-broker");
    let chain =
        format!("audit/{}/{}", tenant.name, text(&get(&format!("namespace/{}", tenant.name))["metadata"]["uid"]));
    let sequence = installation.admin(&tenant).json(&format!("audit show {}", text(&body)))["sequence"].take();
    for path in [format!("tenants/{}/tasks/source", tenant.name), format!("{chain}/records/{sequence}/body")] {
        let (_, said) =
            installation.call(|http, url| http.get(format!("{url}/{path}")).header("forgeyard-token", token.trim()));
        assert!(said.contains("lacks the verb read-source") && !said.contains("cart"), "{said}");
    }
}

#[test]
#[ignore = "needs an API server"]
fn nothing_of_one_tenants_reaches_another_or_the_next_of_its_name() {
    let (installation, ours, theirs) = (Installation::start(), Tenant::new(), Tenant::new());
    let model = MockServer::saying(good_answer());
    theirs.route(&[&theirs.provider("model", model.provider())]);
    theirs.ask("t", json!({}));
    let egress = installation.admin(&theirs).records(&theirs.name, "Egress").remove(0);
    let (name, chain) = (&theirs.name, format!("audit/{}/{}", theirs.name, text(&egress["chain"]["uid"])));
    let token = |tenant: &Tenant, account: &str| {
        tenant.kubectl(&format!("create token forgeyard-ai-{account} --audience forgeyard-ai-broker")).trim().to_owned()
    };
    let read = |token: &str, path: &str| {
        installation.call(|http, url| http.get(format!("{url}/{path}")).header("forgeyard-token", token))
    };
    let records = [
        format!("{chain}/records"),
        format!("{chain}/records/{}/body", egress["sequence"]),
        format!("{chain}/verification"),
    ];
    let usage = format!("usage?month={}&by=tenant", &text(&egress["time"])[..10]);
    let lists = [format!("audit?namespace={name}"), format!("{usage}&namespace={name}")];
    let (own, intruder) = (token(&theirs, "reader"), token(&ours, "security-reader"));
    for path in records.iter().chain(&lists).chain([&format!("tenants/{name}/tasks/t")]) {
        let for_the_api = theirs.kubectl("create token forgeyard-ai-reader");
        assert_eq!(
            [&own, &intruder, for_the_api.trim(), ""].map(|token| read(token, path).0),
            [200, 403, 401, 401],
            "{path}"
        );
    }
    assert_eq!(["audit", &usage, "audit?namespace="].map(|path| read(&intruder, path).0), [403, 403, 400]);
    let purge = |http: &reqwest::Client, url: &str| {
        http.post(format!("{url}/purge?namespace={name}"))
            .header("forgeyard-token", &own)
            .json(&json!({"secret": "cart_total", "dryRun": true}))
    };
    assert_eq!(installation.call(purge).0, 403);
    let denials = installation.admin(&ours).records(INSTALL, "Denial");
    assert_eq!(denials.iter().filter(|denial| text(&denial["caller"]["user"]).contains(&ours.name)).count(), 1);

    let upload = |http: &reqwest::Client, url: &str| {
        http.post(format!("{url}/tenants/{name}/uploads?name=f")).header("forgeyard-token", &own).body(LOG)
    };
    let id = serde_json::from_str::<Value>(&installation.call(upload).1).unwrap()["id"].take();
    let uploaded = json!({"evidence": [{"upload": id}]});
    let takes = [(&ours, "stolen"), (&theirs, "own"), (&theirs, "again")]
        .map(|(tenant, task)| tenant.ask(task, uploaded.clone()));
    assert_eq!(
        takes.each_ref().map(|task| verdict(task).0),
        ["EvidenceUnavailable", "Succeeded", "EvidenceUnavailable"]
    );

    kubectl(&format!("delete namespace {name}"));
    kubectl(&format!("create namespace {name}"));
    installation.admin(&ours).run(&format!("enable {name}"));
    let heir = token(&theirs, "security-reader");
    assert!(records.iter().all(|path| read(&heir, path).0 == 403));
    assert!(lists.iter().map(|path| read(&heir, path)).all(|(status, said)| status == 200 && said.contains("[]")));
    assert!(
        installation.admin(&ours).run(&format!("audit show {} --body", text(&egress["id"]))).contains("cart_total")
    );
}

#[test]
#[ignore = "needs an API server"]
fn enable_does_what_the_chart_does_and_an_upload_is_masked_by_the_clusters_policy() {
    let (installation, tenant) = (Installation::start(), Tenant::not_enabled());
    let (admin, user) = (installation.admin(&tenant), installation.user(&tenant, "dev", &["forgeyard-ai-user"]));
    let essence = |mut object: Value| (object["metadata"]["labels"].take(), object).1;
    let printed: Value = serde_yaml::from_str(&admin.run("enable --mask-secrets --dry-run -o yaml")).unwrap();
    let charts = helm_template(&format!(
        "--show-only templates/tenants.yaml --set tenants={{{0}}},maskSecretsIn={{{0}}}",
        tenant.name
    ))
    .unwrap();
    let charts: Vec<_> = charts.split("\n---\n").map(|text| essence(serde_yaml::from_str(text).unwrap())).collect();
    assert!(
        charts.len() == items(&printed["items"]).len()
            && items(&printed["items"]).iter().all(|it| charts.contains(&essence(it.clone())))
    );
    assert!(user.try_run("explain-failure - --upload", LOG).unwrap_err().contains("is not a tenant"));
    admin.is_refused(&format!("enable {INSTALL}"), "must not be a tenant");

    admin.run("enable");
    tenant.policy(json!({"redaction": {"patterns": [r"got (\w+)"]}}));
    let page = user.try_run("explain-failure - --upload", &LOG.replace("got 4", "got X47110")).unwrap();
    assert!(page.contains("  stdin\n") && page.contains("got [REDACTED:custom]"), "{page}");
    assert!(!installation.stored().contains("X47110"));
    let page = user.try_run("explain-failure - --upload --data-class confidential", LOG).unwrap();
    assert!(page.contains("need the ClusterRole forgeyard-ai-security-context") && !page.contains("cart"), "{page}");
}

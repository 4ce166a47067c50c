//! Somebody with a kubeconfig, who runs kubectl and the `forgeyard` command.

use tempfile::NamedTempFile;

use super::*;

pub struct Person {
    kubeconfig: NamedTempFile,
    /// In the API tier the broker is a process, which the API server cannot reach.
    broker_url: Option<String>,
}

impl Person {
    /// The cluster's admin, or the user `name`. Their context is in `tenant`.
    pub fn new(installation: Option<&Installation>, tenant: &Tenant, name: Option<&str>) -> Self {
        let mut config: Value = serde_json::from_str(&kubectl("config view --minify --flatten -o json")).unwrap();
        config["contexts"][0]["context"]["namespace"] = json!(tenant.name);
        config["users"][0]["user"]["as"] = json!(name);
        let kubeconfig = NamedTempFile::new().unwrap();
        std::fs::write(&kubeconfig, config.to_string()).unwrap();
        Self { kubeconfig, broker_url: installation.map(|it| format!("https://127.0.0.1:{}", it.port)) }
    }

    pub fn create(&self, object: &Value) -> Result<String, String> {
        run(
            command("kubectl").env("KUBECONFIG", self.kubeconfig.path()).args(["create", "-f", "-"]),
            &object.to_string(),
        )
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = command(program);
        command
            .env("KUBECONFIG", self.kubeconfig.path())
            .envs(self.broker_url.iter().map(|url| ("FORGEYARD_BROKER_URL", url)));
        command
    }

    pub fn try_run(&self, words: &str, stdin: &str) -> Result<String, String> {
        run(self.command(binary("forgeyard")).arg("ai").args(words.split_whitespace()), stdin)
    }

    #[track_caller]
    pub fn run(&self, words: &str) -> String {
        self.try_run(words, "").unwrap()
    }

    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{words} -o json"))).unwrap()
    }

    #[track_caller]
    pub fn is_refused(&self, words: &str, expected: &str) {
        let said = self.try_run(words, "").unwrap_err();
        assert!(said.contains(expected), "{words}: {said}");
    }

    /// The audit records of one kind in a tenant, oldest first.
    #[track_caller]
    pub fn records(&self, tenant: &str, kind: &str) -> Vec<Value> {
        let lines = self.run(&format!("audit list -n {tenant} --kind {kind} -o jsonl"));
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Installation {
    pub fn admin(&self, tenant: &Tenant) -> Person {
        Person::new(Some(self), tenant, None)
    }

    /// A user who has these ClusterRoles in the tenant, and nothing else.
    pub fn user(&self, tenant: &Tenant, name: &str, roles: &[&str]) -> Person {
        for role in roles {
            tenant.kubectl(&format!("create rolebinding {name}-{role} --clusterrole {role} --user {name}"));
        }
        Person::new(Some(self), tenant, Some(name))
    }

    /// Calls the broker as no command would. Gives the status and the body.
    pub fn call(&self, request: impl FnOnce(&reqwest::Client, &str) -> reqwest::RequestBuilder) -> (u16, String) {
        let trust = get(&format!("configmap/forgeyard-ai-broker-trust -n {INSTALL}"));
        let certificate = reqwest::Certificate::from_pem(text(&trust["data"]["tls.crt"]).as_bytes()).unwrap();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([certificate]).build().unwrap();
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let response = request(&http, &format!("https://127.0.0.1:{}", self.port)).send().await.unwrap();
            (response.status().as_u16(), response.text().await.unwrap())
        })
    }
}

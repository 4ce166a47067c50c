//! The operator and the broker as processes, each with no more rights than the chart gives its account.

use std::{cell::RefCell, fs, process::Child};

use tempfile::TempDir;

use super::*;

pub struct Process {
    child: Child,
    /// Its HOSTNAME, by which an operator is known in a lease.
    pub host: String,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let host = ulid::Ulid::generate().to_string();
        Self { child: command.env("HOSTNAME", &host).spawn().unwrap(), host }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn signal(&self, name: &str) {
        run(Command::new("kill").args(["-s", name, &self.id().to_string()]), "").unwrap();
    }

    /// Stops it as Kubernetes would. Dropping it is a SIGKILL.
    pub fn terminate(mut self) {
        self.signal("TERM");
        assert!(until(|| self.child.try_wait().unwrap(), Option::is_some).unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Installation {
    pub operator: Option<Process>,
    pub broker: Option<Process>,
    pub port: u16,
    /// Has the store, and the processes' logs.
    pub directory: TempDir,
    /// The flags that say where the next broker's store is.
    pub store: String,
    /// If there is a collector, each process serves metrics too.
    otlp_endpoint: Option<String>,
    /// Of each process's metrics, in the order in which they were started.
    pub metrics_addresses: RefCell<Vec<String>>,
}

pub fn token(account: &str, flags: &str) -> String {
    kubectl(&format!("create token -n {INSTALL} forgeyard-ai-{account} {flags}")).trim().to_owned()
}

impl Installation {
    pub fn start() -> Self {
        Self::tracing_to(None)
    }

    pub fn tracing_to(otlp_endpoint: Option<String>) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let admin: Value = serde_json::from_str(&kubectl("config view --minify --flatten -o json")).unwrap();
        for account in ["operator", "broker"] {
            let mut config = admin.clone();
            config["users"][0]["user"] = json!({"token": token(account, "")});
            fs::write(directory.path().join(account), config.to_string()).unwrap();
        }
        fs::write(directory.path().join("token"), token("operator", "--audience forgeyard-ai-broker")).unwrap();
        let mut installation = Self {
            operator: None,
            broker: None,
            port: free_port(),
            directory,
            store: "--store store".into(),
            otlp_endpoint,
            metrics_addresses: RefCell::default(),
        };
        installation.start_broker();
        installation.operator = Some(installation.another_operator(&new_lease()));
        installation
    }

    pub fn start_broker(&mut self) {
        self.restart_broker("", &[]);
    }

    pub fn restart_broker(&mut self, flags: &str, variables: &[(&str, &str)]) {
        self.broker = None;
        let flags = format!(
            "{flags} {} --runtime-image localhost/none:0 --least-poll 1 --listen 127.0.0.1:{} --server-name 127.0.0.1 --operator-user system:serviceaccount:{INSTALL}:forgeyard-ai-operator",
            self.store, self.port
        );
        self.broker = Some(self.spawn("broker", &flags, variables));
        until(|| std::net::TcpStream::connect(("127.0.0.1", self.port)).map_err(|_| self.logs()), Result::is_ok)
            .unwrap();
    }

    pub fn another_operator(&self, lease: &str) -> Process {
        let [runtime, engine] = match has_pods() {
            true => ["localhost/forgeyard-ai:dev", "localhost/llama-server:dev"],
            false => ["localhost/none:0"; 2],
        };
        let flags = format!(
            "--broker-url https://127.0.0.1:{} --broker-token-file token --lease {lease} --health-listen 127.0.0.1:0 \
             --priority-class forgeyard-ai-inference --hugging-face-url http://127.0.0.1:1 --runtime-image {runtime} \
             --llama-cpp-image {engine} --llama-cpp-cuda-image {engine} --vllm-image localhost/none:0",
            self.port
        );
        self.spawn("operator", &flags, &[])
    }

    /// Kills the operator. Its successor takes a new lease, so as not to wait for the old one to run out.
    pub fn crash_operator(&mut self) {
        self.operator = None;
        self.operator = Some(self.another_operator(&new_lease()));
    }

    fn spawn(&self, component: &str, flags: &str, variables: &[(&str, &str)]) -> Process {
        let directory = self.directory.path();
        let log = fs::File::options().create(true).append(true).open(directory.join("log")).unwrap();
        let mut command = Command::new(binary(&format!("forgeyard-{component}")));
        command
            .current_dir(directory)
            .env_clear()
            .env("KUBECONFIG", directory.join(component))
            .envs(variables.iter().copied());
        if let Some(endpoint) = &self.otlp_endpoint {
            command.env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint).env("OTEL_BSP_SCHEDULE_DELAY", "100");
            // An hour, so that whatever waited for an export would outlast its test.
            command.env("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000").env("RUST_LOG", "debug");
            let address = format!("127.0.0.1:{}", free_port());
            command.args(["--metrics-listen", &address]);
            self.metrics_addresses.borrow_mut().push(address);
        }
        command.args(["--namespace", INSTALL, "--models-namespace", MODELS]).args(flags.split_whitespace());
        Process::start(command.stderr(log.try_clone().unwrap()).stdout(log))
    }

    pub fn logs(&self) -> String {
        fs::read_to_string(self.directory.path().join("log")).unwrap()
    }

    /// The text of every file in the store.
    pub fn stored(&self) -> String {
        run(Command::new("grep").args(["-rh", ""]).arg(self.directory.path().join("store")), "").unwrap()
    }
}

impl Drop for Installation {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.logs());
        }
    }
}

pub fn new_lease() -> String {
    format!("test-{}", ulid::Ulid::generate().to_string().to_lowercase())
}

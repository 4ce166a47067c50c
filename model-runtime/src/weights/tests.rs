use std::sync::Arc;

use axum::{Router, http::HeaderMap, routing::get};
use parking_lot::Mutex;
use tempfile::TempDir;

use super::*;

const WEIGHTS: &str = "0123456789";

struct Hub {
    url: String,
    dir: TempDir,
    /// The first byte that each request asked for.
    requests: Arc<Mutex<Vec<usize>>>,
}

async fn hub() -> Hub {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    let file = async move |headers: HeaderMap| {
        let from =
            headers.get(RANGE).map_or(0, |range| range.to_str().unwrap()[6..].trim_end_matches('-').parse().unwrap());
        seen.lock().push(from);
        (if from > 0 { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK }, &WEIGHTS[from..])
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/m.gguf", get(file))).into_future());
    Hub { url, dir: TempDir::new().unwrap(), requests }
}

impl Hub {
    fn args(&self, name: &str, content: &str) -> Args {
        Args {
            dir: self.dir.path().to_owned(),
            base_url: Some(self.url.clone()),
            files: vec![(name.to_owned(), Digest::of(content))],
            termination_log: self.path("termination-log"),
            outbound: Outbound::default(),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    async fn fetch(&self) -> Vec<usize> {
        run(self.args("m.gguf", WEIGHTS)).await.unwrap();
        assert_eq!(std::fs::read_to_string(self.path("m.gguf")).unwrap(), WEIGHTS);
        self.requests.lock().clone()
    }
}

#[tokio::test]
async fn pods_that_share_a_cache_download_once() {
    let hub = hub().await;
    tokio::join!(hub.fetch(), hub.fetch());
    assert_eq!(hub.fetch().await, [0]);
}

#[tokio::test]
async fn a_damaged_cache_is_replaced() {
    let hub = hub().await;
    std::fs::write(hub.path("m.gguf"), "012345678X").unwrap();
    assert_eq!(hub.fetch().await, [0]);
}

#[tokio::test]
async fn an_interrupted_download_resumes_and_a_bad_one_starts_over() {
    for (left_behind, requests) in [("0123", &[4][..]), ("XXXX", &[4, 0])] {
        let hub = hub().await;
        std::fs::write(hub.path("m.gguf.partial"), left_behind).unwrap();
        assert_eq!(hub.fetch().await, requests);
    }
}

#[tokio::test]
async fn a_wrong_checksum_leaves_no_weights_and_says_why() {
    let hub = hub().await;
    let problem = run(hub.args("m.gguf", "other")).await.unwrap_err();
    assert_eq!(problem.reason, Reason::ChecksumMismatch);
    assert!(!hub.path("m.gguf").exists() && !hub.path("m.gguf.partial").exists());
    assert_eq!(
        serde_json::from_slice::<Problem>(&std::fs::read(hub.path("termination-log")).unwrap()).unwrap(),
        problem
    );
}

#[tokio::test]
async fn a_missing_file_is_named() {
    let hub = hub().await;
    let problem = run(hub.args("gone.gguf", WEIGHTS)).await.unwrap_err();
    assert_eq!(problem.reason, Reason::WeightsUnavailable);
    assert!(problem.message.contains("gone.gguf") && problem.message.contains("404"), "{problem}");
}

#[tokio::test]
async fn weights_on_a_volume_are_verified_too() {
    let hub = hub().await;
    std::fs::write(hub.path("m.gguf"), WEIGHTS).unwrap();
    assert!(run(Args { base_url: None, ..hub.args("m.gguf", WEIGHTS) }).await.is_ok());
    let problem = run(Args { base_url: None, ..hub.args("m.gguf", "other") }).await.unwrap_err();
    assert_eq!(problem.reason, Reason::ChecksumMismatch);
}

#[tokio::test]
async fn a_download_takes_the_proxy_and_the_private_ca() {
    let (origin, proxy) = (hub().await, hub().await);
    let through = |outbound| run(Args { outbound, ..origin.args("m.gguf", WEIGHTS) });
    let problem =
        through(Outbound { ca_file: Some(origin.path("absent.crt")), ..Outbound::default() }).await.unwrap_err();
    assert!(problem.reason == Reason::WeightsUnavailable && problem.message.contains("private CA"), "{problem}");
    through(Outbound { proxy: Some(proxy.url.clone()), ..Outbound::default() }).await.unwrap();
    assert_eq!((origin.requests.lock().len(), proxy.requests.lock().len()), (0, 1));
}

//! A model server that answers, misbehaves or hangs as a test says, and remembers what it was sent.

use std::{
    net::{IpAddr, Ipv4Addr},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use axum::{
    Router,
    body::Bytes,
    http::{HeaderMap, StatusCode},
};
use parking_lot::Mutex;
use tokio::{runtime::Runtime, sync::watch};

use super::*;

pub struct MockServer {
    pub url: String,
    seen: Arc<Seen>,
    /// How many requests it may answer.
    may_answer: watch::Sender<usize>,
    _runtime: Runtime,
}

/// Is given the prompt and the schema.
type Script = Box<dyn Fn(&str, &Value) -> Value + Send + Sync>;

#[derive(Default)]
struct Seen {
    requests: Mutex<Vec<(HeaderMap, Bytes)>>,
    open: AtomicUsize,
    script: OnceLock<Script>,
    reply: Mutex<(u16, Value)>,
}

/// Counts a request as open until it is answered, or its caller hangs up.
struct Open(Arc<Seen>);

impl Drop for Open {
    fn drop(&mut self) {
        self.0.open.fetch_sub(1, Ordering::SeqCst);
    }
}

pub fn good_answer() -> Value {
    json!({
        "evidence": ["E1"],
        "summary": "The cart total is one too high.",
        "failures": {"F1": {"explanation": "It got 4 for 3.", "nextStep": "Check the rounding."}},
        "confidence": "High",
    })
}

fn completion(answer: Value) -> Value {
    let choice = json!({"finish_reason": "stop", "message": {"content": answer.to_string()}});
    json!({"model": "mock-1", "choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}})
}

impl MockServer {
    pub fn saying(answer: Value) -> Self {
        Self::replying(200, completion(answer))
    }

    /// Gives a good answer, but only after [`Self::release`].
    pub fn hanging() -> Self {
        Self::saying(good_answer()).held()
    }

    pub fn held(self) -> Self {
        self.hold();
        self
    }

    pub fn hold(&self) {
        self.hold_from(1);
    }

    /// That request, counted from 1, and all later ones.
    pub fn hold_from(&self, request: usize) {
        self.may_answer.send_replace(request - 1);
    }

    /// Works its answer out from the prompt.
    pub fn answering(script: impl Fn(&str) -> Value + Send + Sync + 'static) -> Self {
        Self::scripted(Box::new(move |prompt, _| script(prompt)))
    }

    /// Gives these answers in turn, and the last from then on, at an address that pods can reach.
    pub fn for_pods(answers: Vec<Value>) -> Self {
        let (server, asked) =
            (Self::replying_on(address_for_pods(), 200, completion(Value::Null)), AtomicUsize::new(0));
        let next =
            move |_: &str, _: &Value| answers[asked.fetch_add(1, Ordering::SeqCst).min(answers.len() - 1)].clone();
        server.seen.script.get_or_init(|| Box::new(next));
        server
    }

    /// What each request told the model, apart from its instructions.
    pub fn prompts(&self) -> Vec<String> {
        let input =
            |body: &Bytes| text(&serde_json::from_slice::<Value>(body).unwrap()["messages"][1]["content"]).to_owned();
        self.requests().iter().map(|(_, body)| input(body)).collect()
    }

    /// Works it out from the schema.
    pub fn filling(fill: fn(&Value) -> Value) -> Self {
        Self::scripted(Box::new(move |_, schema| fill(schema)))
    }

    fn scripted(script: Script) -> Self {
        let server = Self::saying(Value::Null);
        server.seen.script.get_or_init(|| script);
        server
    }

    pub fn replying(status: u16, reply: Value) -> Self {
        Self::replying_on(Ipv4Addr::LOCALHOST.into(), status, reply)
    }

    pub fn replying_on(address: IpAddr, status: u16, reply: Value) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind((address, 0))).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (seen, (may_answer, mut gate)) = (Arc::<Seen>::default(), watch::channel(usize::MAX));
        *seen.reply.lock() = (status, reply);
        let shared = seen.clone();
        let handle = move |headers: HeaderMap, body: Bytes| async move {
            let request: Value = serde_json::from_slice(&body).unwrap_or_default();
            let number = {
                let mut requests = shared.requests.lock();
                requests.push((headers, body));
                requests.len()
            };
            shared.open.fetch_add(1, Ordering::SeqCst);
            let open = Open(shared);
            let _ = gate.wait_for(|may_answer| *may_answer >= number).await;
            let (status, mut reply) = open.0.reply.lock().clone();
            if let Some(script) = open.0.script.get() {
                let prompt: Vec<_> =
                    items(&request["messages"]).iter().map(|message| text(&message["content"])).collect();
                let schema = &request["response_format"]["json_schema"]["schema"];
                reply["choices"][0]["message"]["content"] = script(&prompt.join("\n"), schema).to_string().into();
            }
            (StatusCode::from_u16(status).unwrap(), reply.to_string())
        };
        runtime.spawn(axum::serve(listener, Router::new().fallback(handle)).into_future());
        Self { url, seen, may_answer, _runtime: runtime }
    }

    pub fn provider(&self) -> Value {
        let price = json!({"inputPerMillion": "1", "outputPerMillion": "10"});
        json!({"model": "mock", "price": price, "endpoint": {"api": "OpenAI", "url": self.url, "locality": "InCluster"}})
    }

    /// As when a vendor moves an alias.
    pub fn report_version(&self, version: &str) {
        self.seen.reply.lock().1["model"] = json!(version);
    }

    /// From now on, and only after [`Self::release`].
    pub fn fail_with(&self, status: u16) {
        self.hold();
        *self.seen.reply.lock() = (status, json!({}));
    }

    pub fn release(&self) {
        self.may_answer.send_replace(usize::MAX);
    }

    pub fn requests(&self) -> Vec<(HeaderMap, Bytes)> {
        self.seen.requests.lock().clone()
    }

    #[track_caller]
    pub fn until_open(&self, count: usize) {
        until(|| self.seen.open.load(Ordering::SeqCst), |open| *open == count);
    }
}

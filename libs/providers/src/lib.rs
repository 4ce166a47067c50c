//! Adapters for model APIs. They make one request per call, and never retry.

mod chat;

use std::time::Duration;

use forgeyard_domain::{
    model::{Model, ModelApi, Prompt, Reply, Sampling},
    reason::{Problem, Reason},
    text::error_chain,
};
use reqwest::{Client, ClientBuilder, header::CONTENT_TYPE, redirect::Policy};

const MAX_REPLY_BYTES: usize = 1 << 20;

/// Redirects are off: one could take the evidence to a host that no rule has allowed.
pub fn http_client() -> ClientBuilder {
    Client::builder()
        .redirect(Policy::none())
        .no_proxy()
        .connect_timeout(Duration::from_secs(10))
        .user_agent(concat!("forgeyard-ai/", env!("CARGO_PKG_VERSION")))
}

/// Sees the exact body just before it is sent, and gives the bearer token for it or stops it.
pub trait Authorize: Sync {
    fn authorize(&self, body: &[u8]) -> impl Future<Output = Result<Option<String>, Problem>> + Send;
}

pub struct Adapter<A> {
    pub http: Client,
    pub api: ModelApi,
    pub base_url: String,
    pub model: String,
    pub max_output_tokens: i64,
    pub sampling: Sampling,
    pub authorize: A,
}

impl<A: Authorize> Model for Adapter<A> {
    async fn complete(&self, prompt: &Prompt) -> Result<Reply, Problem> {
        let body = chat::request(self, prompt).to_string();
        let bearer = self.authorize.authorize(body.as_bytes()).await?;
        let mut request = self.http.post(chat::url(self)).header(CONTENT_TYPE, "application/json").body(body);
        if let Some(bearer) = &bearer {
            request = request.bearer_auth(bearer);
        }
        let mut response = match request.send().await {
            Ok(response) => response,
            Err(error) if error.is_connect() || error.is_builder() => return Err(unavailable(error)),
            Err(error) => return Ok(lost(unavailable(error))),
        };
        let mut bytes = Vec::new();
        loop {
            match response.chunk().await {
                Ok(Some(chunk)) if bytes.len() + chunk.len() <= MAX_REPLY_BYTES => bytes.extend(chunk),
                Ok(Some(_)) => return Ok(lost(Reason::InvalidAnswer.because("The server's reply is over 1 MiB."))),
                Ok(None) => break,
                Err(error) => return Ok(lost(unavailable(error))),
            }
        }
        if response.status().is_success() {
            Ok(chat::reply(&bytes))
        } else {
            let problem = chat::failure(response.status(), &bytes, bearer.as_deref());
            // A gateway gives up on a model that may still have done all the work.
            if matches!(response.status().as_u16(), 502 | 504) { Ok(lost(problem)) } else { Err(problem) }
        }
    }
}

fn unavailable(error: reqwest::Error) -> Problem {
    Reason::ProviderUnavailable
        .because(format!("The model's server did not answer: {}.", error_chain(&error.without_url())))
}

/// The request went out, so it may have been billed.
fn lost(problem: Problem) -> Reply {
    Reply { text: Err(problem), tokens: None, model_version: None }
}

#[cfg(test)]
mod tests;

//! What a server's error means. One reading serves every API, since a gateway passes on the errors of those behind it.

use std::time::Duration;

use forgeyard_domain::{
    reason::{Problem, Reason},
    text::one_line,
};
use reqwest::StatusCode;
use serde_json::Value;

use crate::wire;

/// An error's codes, and words of its message in lower case for servers that have no code for it.
struct Signs {
    codes: &'static [&'static str],
    words: &'static [&'static str],
}

const QUOTA: Signs = Signs {
    codes: &[
        "insufficient_quota",
        "billing_error",
        "billing_hard_limit_reached",
        "enforced_spend_limit_reached",
        "budget_exceeded",
    ],
    words: &["credit balance is too low", "api usage limits", "out of call volume quota"],
};
const FILTER: Signs = Signs {
    codes: &["content_filter", "content_policy_violation", "ResponsibleAIPolicyViolation"],
    words: &["contentpolicyviolationerror", "content filtering policy", "violating our usage policy"],
};
const CONTEXT: Signs = Signs {
    codes: &["context_length_exceeded", "exceed_context_size_error"],
    words: &[
        "maximum context length",
        "maximum model length",
        "exceeds the context length",
        "exceed context limit",
        "prompt is too long",
        "exceeds the maximum number of tokens",
        "contextwindowexceedederror",
    ],
};

pub(crate) struct Failure {
    status: StatusCode,
    reason: Reason,
    said: String,
}

impl Failure {
    /// A gateway that has already sent 200 puts the real status into the body.
    pub(crate) fn find(status: StatusCode, body: &Value) -> Option<Self> {
        if !status.is_success() {
            return Some(Self::of(status, body));
        }
        let error = body.get("error").filter(|error| !error.is_null() && body["choices"][0].is_null())?;
        let code = error["code"].as_u64().and_then(|code| StatusCode::from_u16(code.try_into().ok()?).ok());
        Some(Self::of(code.filter(|code| code.as_u16() >= 400).unwrap_or(StatusCode::BAD_GATEWAY), body))
    }

    pub(crate) fn of(status: StatusCode, body: &Value) -> Self {
        // Gemini wraps its error in a list.
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").unwrap_or(body);
        let said = error.as_str().or(error["message"].as_str()).or(error["detail"].as_str()).unwrap_or_default();
        let codes = [&error["code"], &error["type"], &error["details"]["error_code"], &error["innererror"]["code"]];
        let lower = said.to_lowercase();
        let shows = |signs: Signs| {
            codes.iter().filter_map(|code| code.as_str()).any(|code| signs.codes.contains(&code))
                || signs.words.iter().any(|words| lower.contains(words))
        };
        let reason = match status.as_u16() {
            402 => Reason::QuotaExhausted,
            _ if shows(QUOTA) => Reason::QuotaExhausted,
            429 if is_daily_quota(error) => Reason::QuotaExhausted,
            429 => Reason::RateLimited,
            _ if shows(FILTER) => Reason::ModelRefused,
            413 => Reason::ContextTooSmall,
            _ if shows(CONTEXT) => Reason::ContextTooSmall,
            407 | 408 | 500.. => Reason::ProviderUnavailable,
            _ => Reason::ProviderRejected,
        };
        Self { status, reason, said: said.to_owned() }
    }

    /// Whether it is a rate limit or an overload, which waiting can end.
    pub(crate) fn may_clear(&self) -> bool {
        self.reason == Reason::RateLimited
            || (self.reason == Reason::ProviderUnavailable && matches!(self.status.as_u16(), 503 | 529))
    }

    /// A gateway gives up on a model that may still have done all the work.
    pub(crate) fn may_be_billed(&self) -> bool {
        self.reason == Reason::ProviderUnavailable && matches!(self.status.as_u16(), 502 | 504)
    }

    pub(crate) fn problem(self, credential: Option<&str>, asked_wait: Option<Duration>) -> Problem {
        let status = format!("{} {}", self.status.as_u16(), self.status.canonical_reason().unwrap_or_default());
        let wait = asked_wait.filter(|wait| self.may_clear() && !wait.is_zero());
        let wait = wait.map(|wait| format!(", and asked for a wait of {}s", wait.as_secs_f64().ceil()));
        let detail = match self.status.as_u16() {
            300..=399 => ". Redirects are not followed: set the provider's url to the final address.".to_owned(),
            // What a server says about a bad key often quotes part of it.
            401 | 403 if self.reason == Reason::ProviderRejected => ". Check the provider's key or token.".to_owned(),
            407 => ". Check the proxy's credentials.".to_owned(),
            401 | 403 => ".".to_owned(),
            _ if self.said.is_empty() => ".".to_owned(),
            // Masked first, since a cut could leave half of the key.
            _ => format!(": {}", one_line(&wire::mask(&self.said, credential), 300)),
        };
        self.reason.because(format!("The server answered {}{}{detail}", status.trim_end(), wait.unwrap_or_default()))
    }
}

/// Gemini words a minute's limit and a day's alike. Only the quota's id differs.
fn is_daily_quota(error: &Value) -> bool {
    let details = error["details"].as_array().into_iter().flatten();
    let mut violations = details.filter_map(|detail| detail["violations"].as_array()).flatten();
    violations.any(|violation| violation["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")))
}

//! A task's limits, as a task asks for them and a policy sets them.

use forgeyard_domain::{
    budget::{Allowance, Usage},
    money::Money,
};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Span;

const DEFAULT_MAX_MINUTES: i64 = 15;
const DEFAULT_MAX_TOTAL_TOKENS: i64 = 40_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Budget {
    /// Time for the whole, with waiting for the subject, queueing and a cold start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_duration: Option<Span>,
    /// Prompt and generated tokens over all attempts.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 100_000_000))]
    pub max_total_tokens: Option<i64>,
    /// Cost over all attempts at the providers' prices, as a decimal string such as "0.10".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_cost: Option<Money>,
}

impl Budget {
    pub fn duration(self) -> SignedDuration {
        Span::or_minutes(self.max_duration, DEFAULT_MAX_MINUTES)
    }

    pub fn allowance(self, spent: Usage) -> Allowance {
        Allowance {
            max_tokens: self.max_total_tokens.unwrap_or(DEFAULT_MAX_TOTAL_TOKENS),
            max_cost: self.max_cost,
            spent,
        }
    }

    pub(crate) fn built_in() -> Self {
        let max_duration = Some(Span::from_secs(60 * DEFAULT_MAX_MINUTES as u64));
        Self { max_duration, max_total_tokens: Some(DEFAULT_MAX_TOTAL_TOKENS), max_cost: None }
    }

    /// Takes from `other` the limits that this one leaves out.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            max_duration: self.max_duration.or(other.max_duration),
            max_total_tokens: self.max_total_tokens.or(other.max_total_tokens),
            max_cost: self.max_cost.or(other.max_cost),
        }
    }

    /// The lower of each limit that either sets.
    pub(crate) fn min(self, other: Self) -> Self {
        Self {
            max_duration: self.max_duration.into_iter().chain(other.max_duration).min_by_key(|span| span.duration()),
            max_total_tokens: self.max_total_tokens.into_iter().chain(other.max_total_tokens).min(),
            max_cost: self.max_cost.into_iter().chain(other.max_cost).min(),
        }
    }
}

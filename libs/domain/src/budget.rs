//! What a call costs, and how much of it a budget can still pay for.

use std::ops::Add;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::money::Money;

/// What a provider charges. A price that is left out is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Price {
    /// Price of a million prompt tokens, as a decimal string such as "0.40".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_per_million: Option<Money>,
    /// Price of a million generated tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_per_million: Option<Money>,
    /// Price of one GPU for an hour. A task pays for the time of its calls, not for start-up or idling.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_hour: Option<Money>,
}

/// What was consumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Prompt tokens.
    pub input_tokens: i64,
    /// Generated tokens.
    pub output_tokens: i64,
    /// Seconds of calls, times the GPUs that served them.
    pub gpu_seconds: i64,
    /// The total at the providers' prices.
    pub cost: Money,
}

impl Price {
    pub fn bill(&self, input_tokens: i64, output_tokens: i64, gpu_seconds: i64) -> Usage {
        let cost = self.input_per_million.unwrap_or_default().charge(input_tokens, 1_000_000)
            + self.output_per_million.unwrap_or_default().charge(output_tokens, 1_000_000)
            + self.gpu_hour.unwrap_or_default().charge(gpu_seconds, 3600);
        Usage { input_tokens, output_tokens, gpu_seconds, cost }
    }
}

impl Usage {
    pub fn tokens(self) -> i64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// Takes back what was added earlier.
    pub fn without(self, part: Self) -> Self {
        let less = |whole: i64, part: i64| whole.saturating_sub(part).max(0);
        Self {
            input_tokens: less(self.input_tokens, part.input_tokens),
            output_tokens: less(self.output_tokens, part.output_tokens),
            gpu_seconds: less(self.gpu_seconds, part.gpu_seconds),
            cost: self.cost.saturating_sub(part.cost),
        }
    }

    /// The higher of two accounts of the same spending, item by item.
    pub fn at_least(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.max(other.input_tokens),
            output_tokens: self.output_tokens.max(other.output_tokens),
            gpu_seconds: self.gpu_seconds.max(other.gpu_seconds),
            cost: self.cost.max(other.cost),
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            gpu_seconds: self.gpu_seconds.saturating_add(other.gpu_seconds),
            cost: self.cost + other.cost,
        }
    }
}

/// A task's limits, and what it has used of them.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub max_tokens: i64,
    pub max_cost: Option<Money>,
    pub spent: Usage,
}

impl Allowance {
    pub fn covers(&self, more: Usage) -> bool {
        let total = self.spent + more;
        total.tokens() <= self.max_tokens && self.max_cost.is_none_or(|most| total.cost <= most)
    }

    /// The largest `n` up to `most` whose bill is covered. The bill must not shrink as `n` grows.
    pub fn largest(&self, most: i64, bill: impl Fn(i64) -> Usage) -> i64 {
        let (mut low, mut high) = (0, most.max(0));
        while low < high {
            let middle = high - (high - low) / 2;
            if self.covers(bill(middle)) { low = middle } else { high = middle - 1 }
        }
        low
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn price() -> Price {
        Price {
            input_per_million: "0.40".parse().ok(),
            output_per_million: "1.60".parse().ok(),
            gpu_hour: "3.60".parse().ok(),
        }
    }

    #[test]
    fn a_bill_adds_tokens_and_gpu_time() {
        assert_eq!(price().bill(1000, 100, 3).cost.to_string(), "0.00356");
    }

    #[test]
    fn the_tighter_of_tokens_and_cost_sets_the_prompt_size() {
        let spent = price().bill(500, 0, 0);
        let prompt = |allowance: Allowance| allowance.largest(100_000, |n| price().bill(n, 100, 0));
        assert_eq!(prompt(Allowance { max_tokens: 2000, max_cost: None, spent }), 1400);
        assert_eq!(prompt(Allowance { max_tokens: 2000, max_cost: "0.0004".parse().ok(), spent }), 100);
        assert_eq!(prompt(Allowance { max_tokens: 550, max_cost: None, spent }), 0);
    }
}

//! A policy's limits over time: spending, rates and retention.

use forgeyard_domain::{
    money::Money,
    spend::{Amount, Period, RateLimit, SpendLimit},
};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AiPolicy, Policies};
use crate::Age;

const DAY: SignedDuration = SignedDuration::from_hours(24);
/// The spend limits of a month are counted from its records.
const LEAST_USAGE_DAYS: i32 = 62;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spend {
    /// For each calendar day, in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_day: Option<SpendCap>,
    /// For each calendar month, in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_month: Option<SpendCap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SpendCap {
    /// Tokens and GPU time at the providers' prices, as a decimal string such as "50".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_cost: Option<Money>,
    /// Prompt and generated tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1_000_000_000_000_000_i64))]
    pub max_total_tokens: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rates {
    /// In any 60 seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1_000_000))]
    pub calls_per_minute: Option<i32>,
    /// In any 60 minutes.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1_000_000))]
    pub calls_per_hour: Option<i32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Retention {
    /// The exact body of each request to a model. The default is 30d. With 0s, only its digest and size are kept. It counts only in the install namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<Age>,
    /// A model's answer, for identical requests to reuse. The default is 7d. With 0s, each request is paid for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<Age>,
    /// When a recommendation expires and can no longer be applied. It stays in its task. The default is 30d.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recommendations: Option<Age>,
    /// Audit records. The default is 400d. It counts only in the install namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audit: Option<Age>,
    /// Usage records. The default is 400d, and less than 62d counts as 62d. It counts only in the install namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Age>,
}

/// How long each kind of record is kept for a tenant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kept {
    pub requests: SignedDuration,
    pub answers: SignedDuration,
    pub recommendations: SignedDuration,
    pub audit: SignedDuration,
    pub usage: SignedDuration,
}

impl Policies<'_> {
    /// Each must hold.
    pub fn spend_limits(&self) -> Vec<SpendLimit> {
        let mut limits = Vec::new();
        for (policy, spend) in self.all().filter_map(|policy| Some((policy, policy.spec.spend?))) {
            for (period, cap) in [(Period::Month, spend.per_month), (Period::Day, spend.per_day)] {
                let amounts = cap.map(|cap| [cap.max_cost.map(Amount::Cost), cap.max_total_tokens.map(Amount::Tokens)]);
                let amounts = amounts.into_iter().flatten().flatten();
                limits.extend(amounts.map(|most| SpendLimit { policy: policy.full_name(), period, most }));
            }
        }
        limits
    }

    pub fn rate_limits(&self) -> Vec<RateLimit> {
        let mut limits = Vec::new();
        for (policy, rates) in self.all().filter_map(|policy| Some((policy, policy.spec.rate_limit?))) {
            for (field, minutes, calls) in
                [("callsPerHour", 60, rates.calls_per_hour), ("callsPerMinute", 1, rates.calls_per_minute)]
            {
                limits.extend(calls.map(|calls| RateLimit {
                    policy: policy.full_name(),
                    field,
                    window: SignedDuration::from_mins(minutes),
                    calls: calls.unsigned_abs() as usize,
                }));
            }
        }
        limits
    }

    /// For a namespace that is gone, when it is not known which of these applied to it, if any did. Deleting a namespace
    /// must not be a way to lose its records early.
    pub fn retention_at_most(&self) -> Kept {
        let each = self.admins.iter().map(|policy| Policies { admins: vec![policy], tenants: Vec::new() }.retention());
        let for_all = self.admins.iter().copied().filter(|policy| policy.spec.namespace_selector.is_none());
        let certain = Policies { admins: for_all.collect(), tenants: Vec::new() }.retention();
        each.fold(certain, |kept, other| Kept {
            audit: kept.audit.max(other.audit),
            usage: kept.usage.max(other.usage),
            ..kept
        })
    }

    /// For text, strict means short. For the records that hold a tenant to account, it means long.
    pub fn retention(&self) -> Kept {
        type Field = fn(&Retention) -> &Option<Age>;
        let stated = |policies: &[&AiPolicy], field: Field| -> Vec<SignedDuration> {
            policies
                .iter()
                .filter_map(|policy| Some(field(policy.spec.retention.as_ref()?).as_ref()?.duration()))
                .collect()
        };
        let admins_shortest =
            |field: Field, days: i32| stated(&self.admins, field).into_iter().min().unwrap_or(DAY * days);
        let shortest =
            |field, days| stated(&self.tenants, field).into_iter().fold(admins_shortest(field, days), Ord::min);
        let longest = |field: Field| stated(&self.admins, field).into_iter().max().unwrap_or(DAY * 400);
        let recommendations = shortest(|kinds| &kinds.recommendations, 30);
        Kept {
            // A tenant could otherwise remove the proof of what it sent.
            requests: admins_shortest(|kinds| &kinds.requests, 30),
            // An answer that has expired is not worth reusing.
            answers: shortest(|kinds| &kinds.answers, 7).min(recommendations),
            recommendations,
            audit: longest(|kinds| &kinds.audit),
            usage: longest(|kinds| &kinds.usage).max(DAY * LEAST_USAGE_DAYS),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{super::applied::tests::*, *};

    #[test]
    fn a_tenant_can_keep_fewer_answers_but_cannot_shorten_its_records() {
        let all = [
            policy("system", json!({"retention": {"requests": "90d", "audit": "700d", "usage": "1d"}})),
            policy(
                "ci",
                json!({"retention": {"requests": "0s", "recommendations": "900d", "answers": "0s", "audit": "1s"}}),
            ),
        ];
        let Kept { requests, answers, recommendations, audit, usage } = applied(&all).retention();
        assert_eq!([requests, answers, recommendations, audit, usage], [90, 0, 30, 700, 62].map(|days| DAY * days));
    }

    #[test]
    fn every_policys_limits_hold_at_once() {
        let all = [
            policy("system", json!({"spend": {"perMonth": {"maxCost": "50"}}})),
            policy("ci", json!({"spend": {"perMonth": {"maxCost": "99"}, "perDay": {"maxTotalTokens": 7}}})),
        ];
        assert!(applied(&all).spend_limits().iter().map(ToString::to_string).eq([
            "AiPolicy system/p has spend.perMonth.maxCost: 50.00",
            "AiPolicy ci/p has spend.perMonth.maxCost: 99.00",
            "AiPolicy ci/p has spend.perDay.maxTotalTokens: 7",
        ]));
    }
}

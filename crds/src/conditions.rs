//! Standard conditions, in the form that kstatus and `kubectl wait` expect.

use forgeyard_domain::reason::{MAX_MESSAGE_BYTES, Problem, Reason};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const SUCCEEDED: &str = "Succeeded";
pub const READY: &str = "Ready";
pub const RECONCILING: &str = "Reconciling";
pub const STALLED: &str = "Stalled";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// Which aspect this is about.
    #[serde(rename = "type")]
    #[schemars(length(max = 64))]
    pub type_: String,
    /// Whether it holds.
    pub status: Truth,
    /// Why, as one word for programs.
    pub reason: Reason,
    /// Why, and what to do about it, for people.
    #[schemars(length(max = MAX_MESSAGE_BYTES))]
    pub message: String,
    /// When the status last changed.
    #[schemars(length(max = 40))]
    pub last_transition_time: Timestamp,
    /// The generation that this describes.
    pub observed_generation: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Truth {
    True,
    False,
    Unknown,
}

impl Condition {
    /// Whether it is True or False. For Succeeded, that is for good.
    pub fn is_settled(&self) -> bool {
        self.status != Truth::Unknown
    }
}

pub fn find<'a>(conditions: &'a [Condition], type_: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.type_ == type_)
}

/// Makes conditions that all give one reason. A transition time moves only when its status does.
pub struct Conditions<'a> {
    pub before: &'a [Condition],
    pub generation: i64,
    pub now: Timestamp,
    pub why: &'a Problem,
}

impl Conditions<'_> {
    /// For a kind that runs once. kstatus sees a failure only in `Stalled`.
    pub fn of_run(&self, succeeded: Truth) -> Vec<Condition> {
        let mut conditions = vec![self.one(SUCCEEDED, succeeded), self.one(READY, succeeded)];
        match succeeded {
            Truth::True => {}
            Truth::False => conditions.push(self.one(STALLED, Truth::True)),
            Truth::Unknown => conditions.push(self.one(RECONCILING, Truth::True)),
        }
        conditions
    }

    /// For a kind that stays.
    pub fn of_config(&self) -> Vec<Condition> {
        vec![self.one(READY, if self.why.reason == Reason::Ready { Truth::True } else { Truth::False })]
    }

    fn one(&self, type_: &str, status: Truth) -> Condition {
        let unchanged = find(self.before, type_).filter(|old| old.status == status);
        Condition {
            type_: type_.to_owned(),
            status,
            reason: self.why.reason,
            message: self.why.message.clone(),
            last_transition_time: unchanged.map_or(whole_seconds(self.now), |old| old.last_transition_time),
            observed_generation: self.generation,
        }
    }
}

/// Kubernetes writes times without a fraction, and some clients read no other form.
pub fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

/// Gives `status` a default, so that kstatus does not take a brand-new object for a finished one.
pub(crate) fn not_yet_observed() -> i64 {
    -1
}

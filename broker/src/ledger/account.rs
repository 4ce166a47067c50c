//! One tenant's running totals, and whether a call fits its limits.

use std::collections::{BTreeMap, HashMap, VecDeque};

use forgeyard_domain::{
    budget::Usage,
    reason::{Problem, Reason},
    spend::{Period, RateLimit, SpendLimit, utc_day},
};
use jiff::{Timestamp, civil::Date};

use super::{Call, Entry, HOUR, Kind};

#[derive(Default)]
pub(super) struct Account {
    /// Read from the journal when a limit first calls for it.
    pub(super) totals: Option<Totals>,
    /// The reservations of this process's calls in flight, by task and step.
    open: HashMap<(String, usize), (Date, Usage)>,
    /// With the first day of the period.
    warned: Vec<(SpendLimit, Date)>,
}

#[derive(Default)]
pub(super) struct Totals {
    /// Of the last entry that was counted.
    pub(super) sequence: u64,
    days: BTreeMap<Date, Usage>,
    /// When the last hour's calls started.
    calls: VecDeque<Timestamp>,
}

impl Totals {
    pub(super) fn add(&mut self, sequence: u64, entry: &Entry, now: Timestamp) {
        self.sequence = sequence;
        let day = self.days.entry(utc_day(entry.call.started)).or_default();
        *day = day.without(entry.replaces.unwrap_or_default()) + entry.usage;
        if entry.kind == Kind::Reserved && entry.replaces.is_none() {
            self.calls.push_back(entry.call.started);
        }
        while self.calls.pop_front_if(|call| *call + HOUR <= now).is_some() {}
    }
}

impl Account {
    pub(super) fn admit(
        &self,
        entry: &Entry,
        spend: &[SpendLimit],
        rates: &[RateLimit],
        now: Timestamp,
    ) -> Result<(), Problem> {
        // A repair after midnight still counts in the day of its call.
        let (started, is_new) = (entry.call.started, entry.replaces.is_none());
        let more = entry.usage.without(entry.replaces.unwrap_or_default());
        let mut must_wait = false;
        for limit in spend {
            let (all, settled) = self.spent(limit.period, started);
            if !limit.covers(all, more) {
                must_wait = true;
                if !is_new || !limit.covers(settled, more) {
                    return Err(limit.refusal(all, more, started));
                }
            }
        }
        for rate in rates.iter().filter(|_| is_new) {
            rate.admit(self.totals.iter().flat_map(|totals| totals.calls.iter().rev().copied()), now)?;
        }
        let waiting = "What is left of the spend limit is reserved for calls in flight. Waiting for them to settle.";
        if must_wait { Err(Reason::Queued.because(waiting)) } else { Ok(()) }
    }

    pub(super) fn open(&mut self, Entry { call, usage, .. }: &Entry) {
        self.open.insert((call.task_uid.clone(), call.step), (utc_day(call.started), *usage));
    }

    pub(super) fn close(&mut self, call: &Call) {
        self.open.remove(&(call.task_uid.clone(), call.step));
    }

    pub(super) fn newly_near<'a>(&mut self, limits: &'a [SpendLimit], now: Timestamp) -> Vec<(&'a SpendLimit, Usage)> {
        self.warned.retain(|(limit, since)| *since == limit.period.first_day(now));
        let mut near = Vec::new();
        for limit in limits {
            let (_, settled) = self.spent(limit.period, now);
            if limit.is_near(settled) && self.warned.iter().all(|(warned, _)| warned != limit) {
                self.warned.push((limit.clone(), limit.period.first_day(now)));
                near.push((limit, settled));
            }
        }
        near
    }

    /// With the reservations of calls in flight, and without.
    fn spent(&self, period: Period, at: Timestamp) -> (Usage, Usage) {
        let days = period.first_day(at)..period.end(at);
        let entered = self.totals.iter().flat_map(|totals| totals.days.range(days.clone()));
        let all = entered.fold(Usage::default(), |sum, (_, usage)| sum + *usage);
        let open = self.open.values().filter(|(day, _)| days.contains(day));
        (all, open.fold(all, |rest, (_, usage)| rest.without(*usage)))
    }
}

//! A month's usage, grouped as the caller asks.

use std::{collections::BTreeMap, ops::ControlFlow};

use forgeyard_domain::{
    audit::{Chain, Chained},
    reader::{Dimension, Totals, UsageRow},
    spend::{Period, start_of, utc_day},
};
use jiff::{SignedDuration, civil::Date};

use super::{Entry, Kind, Ledger, read};
use crate::{journal::Start, store::StoreError};

/// No task lasts longer, so no call is settled later.
const LONGEST_CALL: SignedDuration = SignedDuration::from_hours(169);

impl Ledger {
    pub(crate) async fn report(
        &self,
        chains: &[Chain],
        month: Date,
        by: &[Dimension],
    ) -> Result<Vec<UsageRow>, StoreError> {
        let since = start_of(month.first_of_month());
        let until = start_of(Period::Month.end(since));
        let mut groups = BTreeMap::<Vec<String>, Totals>::new();
        for chain in chains {
            let visit = |place, line: &[u8]| {
                let Some(Chained { time, entry, .. }) = read(chain, place, line) else {
                    return Ok(ControlFlow::Continue(()));
                };
                if (since..until).contains(&entry.call.started) {
                    count(groups.entry(by.iter().map(|by| value(by, chain, &entry)).collect()).or_default(), &entry);
                }
                let is_past = time.duration_since(until) > LONGEST_CALL;
                Ok(if is_past { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            };
            self.journal.scan(chain, Start::Time(since), visit).await?;
        }
        let row = |(values, totals)| UsageRow {
            by: by.iter().map(ToString::to_string).zip::<Vec<_>>(values).collect(),
            totals,
        };
        Ok(groups.into_iter().map(row).collect())
    }
}

fn value(dimension: &Dimension, chain: &Chain, Entry { call, .. }: &Entry) -> String {
    match dimension {
        Dimension::Tenant => chain.namespace.clone(),
        Dimension::Provider => call.provider.clone(),
        Dimension::Model => call.model.clone(),
        Dimension::Task => call.task.clone(),
        Dimension::Day => utc_day(call.started).to_string(),
        Dimension::Label(key) => call.labels.get(key).cloned().unwrap_or_default(),
    }
}

fn count(totals: &mut Totals, entry: &Entry) {
    totals.usage = totals.usage.without(entry.replaces.unwrap_or_default()) + entry.usage;
    match (entry.kind, entry.replaces) {
        (Kind::Reserved, None) => (totals.calls, totals.unsettled) = (totals.calls + 1, totals.unsettled + 1),
        (Kind::Reserved, Some(_)) => {}
        (Kind::Settled, _) => totals.unsettled = (totals.unsettled - 1).max(0),
        (Kind::Reused, _) => totals.reused += 1,
    }
}

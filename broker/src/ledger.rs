//! What each tenant has spent. A call is entered at its worst case before it is made, and corrected afterwards.
//!
//! So a crash or a deleted task can leave a tenant overcharged, but never over its limit.

mod account;
mod report;

use std::{
    collections::{BTreeMap, HashMap},
    ops::ControlFlow,
    sync::Arc,
};

use forgeyard_domain::{
    audit::{Chain, Chained},
    budget::Usage,
    reason::{Problem, Reason},
    spend::{Period, RateLimit, SpendLimit, start_of},
};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use self::account::{Account, Totals};
use crate::{
    journal::{Journal, Start, expiry},
    store::{Store, StoreError},
};

/// The longest window of a rate limit.
const HOUR: SignedDuration = SignedDuration::from_hours(1);

/// These are stored, so a change must still read the old form.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    #[serde(flatten)]
    call: Call,
    kind: Kind,
    usage: Usage,
    /// What the call's previous entry charged, and this one takes back.
    #[serde(skip_serializing_if = "Option::is_none")]
    replaces: Option<Usage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Kind {
    Reserved,
    Settled,
    Reused,
}

/// One attempt of one task.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Call {
    /// Decides the day and month that it counts in.
    pub(crate) started: Timestamp,
    pub(crate) task: String,
    pub(crate) task_uid: String,
    pub(crate) step: usize,
    pub(crate) provider: String,
    pub(crate) model: String,
    pub(crate) labels: BTreeMap<String, String>,
}

/// A call's place in the ledger, from before its first request until it is settled.
pub(crate) struct Tab {
    chain: Chain,
    call: Call,
    pub(crate) reserved: Option<Usage>,
}

impl Tab {
    pub(crate) fn new(chain: Chain, call: Call) -> Self {
        Self { chain, call, reserved: None }
    }

    fn entry(&self, kind: Kind, usage: Usage) -> Entry {
        Entry { call: self.call.clone(), kind, usage, replaces: self.reserved }
    }
}

pub(crate) struct Ledger {
    pub(crate) journal: Journal<Entry>,
    is_temporary: bool,
    accounts: parking_lot::Mutex<HashMap<Chain, Arc<Mutex<Account>>>>,
}

impl Ledger {
    pub(crate) fn new(store: Store) -> Self {
        Self { is_temporary: store.is_temporary, journal: Journal::new(store, "ledger"), accounts: Default::default() }
    }

    /// Raises what a call has reserved to `worst_case`. `Queued` means that it may fit once other calls have settled.
    pub(crate) async fn reserve(
        &self,
        tab: &mut Tab,
        worst_case: Usage,
        (spend, rates): (&[SpendLimit], &[RateLimit]),
        now: Timestamp,
    ) -> Result<(), Problem> {
        if let Some(limit) = spend.first().filter(|_| self.is_temporary) {
            return Err(Reason::SpendLimitReached.because(format!(
                "{limit}, but the broker's store ends with its pod, and would forget what has been spent. \
                 Ask an admin to set broker.store.persistent or broker.store.s3 in the chart."
            )));
        }
        let account = self.account(&tab.chain);
        let mut account = account.lock().await;
        if tab.reserved.is_none() {
            tab.call.started = now;
        }
        let entry = tab.entry(Kind::Reserved, worst_case.at_least(tab.reserved.unwrap_or_default()));
        if !spend.is_empty() || !rates.is_empty() {
            self.load(&tab.chain, &mut account, now).await?;
            account.admit(&entry, spend, rates, now)?;
        }
        self.enter(&tab.chain, &mut account, &entry, now).await?;
        account.open(&entry);
        tab.reserved = Some(entry.usage);
        Ok(())
    }

    /// Gives a warning for each limit that the tenant has newly come near.
    pub(crate) async fn settle(
        &self,
        tab: Tab,
        usage: Usage,
        spend: &[SpendLimit],
        now: Timestamp,
    ) -> Result<Vec<(SpendLimit, String)>, StoreError> {
        if tab.reserved.is_none() {
            return Ok(Vec::new());
        }
        let account = self.account(&tab.chain);
        let mut account = account.lock().await;
        account.close(&tab.call);
        self.enter(&tab.chain, &mut account, &tab.entry(Kind::Settled, usage), now).await?;
        let near = account.newly_near(spend, now).into_iter();
        Ok(near.map(|(limit, spent)| (limit.clone(), limit.warning(&tab.chain.namespace, spent))).collect())
    }

    pub(crate) async fn reused(&self, tab: Tab, now: Timestamp) -> Result<(), StoreError> {
        let account = self.account(&tab.chain);
        self.enter(&tab.chain, &mut *account.lock().await, &tab.entry(Kind::Reused, Usage::default()), now).await
    }

    async fn enter(
        &self,
        chain: &Chain,
        account: &mut Account,
        entry: &Entry,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        // If the write fails, or another broker has written too, the totals are counted afresh.
        let totals = account.totals.take();
        let sequence = self.journal.append(chain, entry, now).await?.sequence;
        account.totals = totals.filter(|totals| totals.sequence + 1 == sequence);
        account.totals.iter_mut().for_each(|totals| totals.add(sequence, entry, now));
        Ok(())
    }

    async fn load(&self, chain: &Chain, account: &mut Account, now: Timestamp) -> Result<(), StoreError> {
        if account.totals.is_none() {
            let (mut totals, since) = (Totals::default(), start_of(Period::Month.first_day(now)).min(now - HOUR));
            let visit = |place, line: &[u8]| {
                totals.sequence = place;
                read(chain, place, line).iter().for_each(|record| totals.add(place, &record.entry, now));
                Ok(ControlFlow::Continue(()))
            };
            self.journal.scan(chain, Start::Time(since), visit).await?;
            account.totals = Some(totals);
        }
        Ok(())
    }

    fn account(&self, chain: &Chain) -> Arc<Mutex<Account>> {
        self.accounts.lock().entry(chain.clone()).or_default().clone()
    }
}

/// A damaged line miscounts one call. Refusing to go on would stop the tenant for the rest of the month.
fn read(chain: &Chain, place: u64, line: &[u8]) -> Option<Chained<Entry>> {
    let record = serde_json::from_slice(line);
    if let Err(error) = &record
        && expiry(line).is_none()
    {
        tracing::error!(%error, namespace = chain.namespace, sequence = place, "skipping a damaged ledger record");
    }
    record.ok()
}

#[cfg(test)]
mod tests;

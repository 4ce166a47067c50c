//! The audit log: writing it, reading it by the page, and checking that it is whole.

pub(crate) mod changes;
pub(crate) mod denials;

use std::ops::ControlFlow;

use forgeyard_crds::{AiTask, owner_of};
use forgeyard_domain::{
    audit::{Chain, Event, Object, Record},
    reader::{AuditPage, AuditQuery},
    step::RunKind,
};
use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::{
    journal::{self, Journal, Start},
    store::{Store, StoreError},
};

/// How many records one page looks at.
const PAGE: u64 = 2000;

pub(crate) struct Audit {
    pub(crate) journal: Journal<Event>,
}

pub(crate) fn object(of: &impl ResourceExt) -> Object {
    Object {
        kind: None,
        namespace: of.namespace(),
        name: of.name_any(),
        uid: of.uid().unwrap_or_default(),
        generation: of.meta().generation.unwrap_or_default(),
    }
}

/// `task` may stand for a run, or for one of its steps.
pub(crate) fn run_object(kind: RunKind, task: &AiTask) -> Object {
    let whole = object(task);
    Object { kind: Some(kind).filter(|kind| *kind != RunKind::AiTask), uid: owner_of(&whole.uid).to_owned(), ..whole }
}

impl Audit {
    pub(crate) fn new(store: Store) -> Self {
        Self { journal: Journal::new(store, "audit") }
    }

    pub(crate) async fn record(&self, chain: &Chain, event: Event) -> Result<(), StoreError> {
        let head = self.journal.append(chain, &event, Timestamp::now()).await?;
        // Wherever logs are shipped, this is a copy that whoever can write the store cannot change.
        let (kind, hash) = (event.kind(), head.hash.map(String::from));
        tracing::info!(namespace = chain.namespace, %kind, sequence = head.sequence, hash, "audited");
        Ok(())
    }

    /// With those that this process has written to, even if they have been removed whole.
    pub(crate) async fn chains(&self, namespace: Option<&str>) -> Result<Vec<Chain>, StoreError> {
        let mut chains = self.journal.chains(namespace).await?;
        chains.extend(
            self.journal.used().into_iter().filter(|chain| namespace.is_none_or(|name| name == chain.namespace)),
        );
        chains.sort();
        chains.dedup();
        Ok(chains)
    }

    /// A line that is no record is left out. Verifying reports it.
    pub(crate) async fn page(&self, chain: &Chain, query: &AuditQuery) -> Result<AuditPage, StoreError> {
        let start = match (query.from, query.since) {
            (None, Some(since)) => Start::Time(since),
            (from, _) => Start::Sequence(from.unwrap_or_default()),
        };
        let (mut page, mut looked_at) = (AuditPage { records: Vec::new(), next: None }, 0);
        let visit = |place, line: &[u8]| {
            let Some(time) = journal::parse(line).map(|record| record.time) else {
                return Ok(ControlFlow::Continue(()));
            };
            if query.until.is_some_and(|until| time >= until) {
                return Ok(ControlFlow::Break(()));
            }
            if looked_at == PAGE {
                page.next = Some(place);
                return Ok(ControlFlow::Break(()));
            }
            if query.from <= Some(place) && query.since <= Some(time) {
                looked_at += 1;
                let record: Value = serde_json::from_slice(line)?;
                page.records.extend(query.kind.is_none_or(|kind| record["kind"] == json!(kind)).then_some(record));
            }
            Ok(ControlFlow::Continue(()))
        };
        self.journal.scan(chain, start, visit).await?;
        Ok(page)
    }

    /// The records from `from` on that `pick` takes, until it breaks.
    pub(crate) async fn find(
        &self,
        chain: &Chain,
        from: u64,
        mut pick: impl FnMut(Record) -> ControlFlow<()>,
    ) -> Result<(), StoreError> {
        let visit = |place, line: &[u8]| {
            let record = serde_json::from_slice(line).ok().filter(|_| place >= from);
            Ok(record.map_or(ControlFlow::Continue(()), &mut pick))
        };
        self.journal.scan(chain, Start::Sequence(from), visit).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        journal::tests::{at, chain},
        store::tests::fresh,
    };

    #[tokio::test]
    async fn a_page_runs_from_since_to_just_before_until() {
        let (_root, store) = fresh().await;
        let audit = Audit::new(store);
        for second in 1..=5 {
            audit.journal.append(&chain(), &Event::Expiry { through: 0 }, at(second)).await.unwrap();
        }
        let query = AuditQuery { since: Some(at(2)), until: Some(at(4)), ..AuditQuery::default() };
        let page = audit.page(&chain(), &query).await.unwrap();
        assert!(
            page.records.iter().map(|record| &record["sequence"]).eq([&json!(2), &json!(3)]) && page.next.is_none()
        );
    }
}

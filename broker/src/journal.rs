//! Append-only hash chains in the store, one for each namespace. The audit log and the ledger are each a journal.
//!
//! A record is written as an object of its own, named by its sequence number, and never over another. Later, a day's
//! records are packed into the first one's object. A line's place is thus its object's name plus its index.

mod line;
mod tidy;
mod verify;

use std::{collections::HashMap, marker::PhantomData, ops::ControlFlow, sync::Arc};

use forgeyard_domain::audit::{Chain, Chained};
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::{Mutex, RwLock};

use self::line::Head;
pub(crate) use self::tidy::expiry;
use crate::store::{Listed, Path, Store, StoreError, path};

const READ_AHEAD: usize = 8;

pub(crate) struct Journal<T> {
    store: Store,
    root: &'static str,
    chains: parking_lot::Mutex<HashMap<Chain, Arc<Locks>>>,
    entry: PhantomData<T>,
}

#[derive(Default)]
struct Locks {
    /// `None` until it has been read, and after a write whose outcome is not known.
    head: Mutex<Option<Head>>,
    /// Keeps objects from being packed or removed under a reader.
    layout: RwLock<()>,
}

/// Where reading begins. It may begin earlier.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    Sequence(u64),
    Time(Timestamp),
}

struct Segment {
    first: u64,
    object: Listed,
}

impl<T: Serialize> Journal<T> {
    pub(crate) fn new(store: Store, root: &'static str) -> Self {
        Self { store, root, chains: parking_lot::Mutex::default(), entry: PhantomData }
    }

    /// Returns once the record is durable.
    pub(crate) async fn append(&self, chain: &Chain, entry: &T, now: Timestamp) -> Result<Head, StoreError> {
        self.append_any(chain, entry, now).await
    }

    async fn append_any(&self, chain: &Chain, entry: &impl Serialize, now: Timestamp) -> Result<Head, StoreError> {
        let locks = self.locks(chain);
        let mut known = locks.head.lock().await;
        for _ in 0..3 {
            let head = match known.take() {
                Some(head) => head,
                None => self.read_head(chain).await?,
            };
            let (line, head) = head.then(chain, entry, now)?;
            if self.store.create(&self.object(chain, head.sequence), line.into()).await? {
                return Ok(*known.insert(head));
            }
        }
        Err(StoreError::Contended)
    }

    /// The chains that this process has written to.
    pub(crate) fn used(&self) -> Vec<Chain> {
        let chains = self.chains.lock();
        let is_written = |locks: &Locks| locks.head.try_lock().is_ok_and(|head| head.is_some());
        chains.iter().filter(|(_, locks)| is_written(locks)).map(|(chain, _)| chain.clone()).collect()
    }

    pub(crate) async fn chains(&self, namespace: Option<&str>) -> Result<Vec<Chain>, StoreError> {
        let namespaces = match namespace {
            Some(namespace) => vec![namespace.to_owned()],
            None => self.store.folders(&path([self.root])).await?,
        };
        let mut chains = Vec::new();
        for namespace in namespaces {
            let uids = self.store.folders(&path([self.root, &namespace])).await?;
            chains.extend(uids.into_iter().map(|uid| Chain { namespace: namespace.clone(), uid }));
        }
        Ok(chains)
    }

    /// Gives each line with its place, in order.
    pub(crate) async fn scan(
        &self,
        chain: &Chain,
        start: Start,
        mut visit: impl FnMut(u64, &[u8]) -> Result<ControlFlow<()>, StoreError>,
    ) -> Result<(), StoreError> {
        let locks = self.locks(chain);
        let _reading = locks.layout.read().await;
        let segments = self.segments(chain).await?;
        let skipped = self.count_before(&segments, start).await?.saturating_sub(1);
        let reads = stream::iter(segments.into_iter().skip(skipped))
            .map(|segment| async move { Ok::<_, StoreError>((segment.first, self.text(&segment).await?)) });
        let (mut reads, mut done) = (reads.buffered(READ_AHEAD), None);
        while let Some((first, text)) = reads.try_next().await? {
            for (place, line) in lines(first, &text) {
                // A crash during packing leaves some lines twice.
                if done < Some(place) {
                    done = Some(place);
                    if visit(place, line)?.is_break() {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    /// How many segments begin before `start`.
    async fn count_before(&self, segments: &[Segment], start: Start) -> Result<usize, StoreError> {
        let time = match start {
            Start::Sequence(sequence) => return Ok(segments.partition_point(|segment| segment.first <= sequence)),
            Start::Time(time) => time,
        };
        let (mut low, mut high) = (0, segments.len());
        while low < high {
            let middle = low.midpoint(high);
            let text = self.text(&segments[middle]).await?;
            let first = lines(0, &text).next().and_then(|(_, line)| parse(line));
            if first.is_some_and(|first| first.time < time) { low = middle + 1 } else { high = middle }
        }
        Ok(low)
    }

    /// A damaged last line does not stop the chain, which would stop the tenant. Verifying it finds the damage.
    async fn read_head(&self, chain: &Chain) -> Result<Head, StoreError> {
        let Some(last) = self.segments(chain).await?.pop() else { return Ok(Head::default()) };
        let text = self.text(&last).await?;
        let (sequence, line) = lines(last.first, &text).last().unwrap_or((last.first, &[]));
        let record = parse(line);
        Ok(Head {
            sequence,
            time: record.as_ref().map(|it| it.time).unwrap_or_default(),
            hash: record.map(|it| it.hash),
        })
    }

    async fn segments(&self, chain: &Chain) -> Result<Vec<Segment>, StoreError> {
        let listed: Vec<_> = self.store.list(&path([self.root, &chain.namespace, &chain.uid])).try_collect().await?;
        let segment = |object: Listed| {
            Some(Segment { first: object.path.filename()?.strip_suffix(".jsonl")?.parse().ok()?, object })
        };
        let mut segments: Vec<_> = listed.into_iter().filter_map(segment).collect();
        segments.sort_by_key(|segment| segment.first);
        Ok(segments)
    }

    async fn text(&self, segment: &Segment) -> Result<Vec<u8>, StoreError> {
        Ok(self.store.get(&segment.object.path).await?.unwrap_or_default())
    }

    fn object(&self, chain: &Chain, sequence: u64) -> Path {
        path([self.root, &chain.namespace, &chain.uid, &format!("{sequence:012}.jsonl")])
    }

    fn locks(&self, chain: &Chain) -> Arc<Locks> {
        self.chains.lock().entry(chain.clone()).or_default().clone()
    }
}

/// A record's place in its chain, whatever it says.
#[derive(serde::Deserialize)]
pub(crate) struct Any {}

pub(crate) fn parse(line: &[u8]) -> Option<Chained<Any>> {
    serde_json::from_slice(line).ok()
}

fn lines(first: u64, text: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    let lines = text.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
    lines.enumerate().map(move |(index, line)| (first.saturating_add(index as u64), line))
}

#[cfg(test)]
pub(crate) mod tests;

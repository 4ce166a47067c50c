//! Packing a chain's small objects, and removing its old ones.

use forgeyard_domain::{
    audit::{Chain, Event, Record},
    spend::utc_day,
};
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;

use super::{Journal, READ_AHEAD, Segment, lines, parse};
use crate::store::StoreError;

/// A day that is not over is packed only this many at a time.
const FULL: usize = 500;

/// If a line is retention's own, the last record that it removed.
pub(crate) fn expiry(line: &[u8]) -> Option<u64> {
    match serde_json::from_slice(line) {
        Ok(Record { entry: Event::Expiry { through }, .. }) => Some(through),
        _ => None,
    }
}

impl<T: Serialize> Journal<T> {
    /// No object holds more than one day, so that retention is right to a day.
    pub(crate) async fn pack(&self, chain: &Chain, now: Timestamp) -> Result<(), StoreError> {
        let (locks, segments) = (self.locks(chain), self.segments(chain).await?);
        let day = |segment: &Segment| utc_day(segment.object.written);
        // The last object is never among these, so it always holds the head.
        let singles = segments.windows(2).filter(|pair| pair[1].first - pair[0].first == 1).map(|pair| &pair[0]);
        let singles: Vec<_> = singles.collect();
        let runs = singles.chunk_by(|a, b| b.first - a.first == 1 && day(a) == day(b));
        let parts: Vec<_> = runs.flat_map(|run| run.chunks(FULL)).collect();
        for part in parts {
            let [first, rest @ ..] = part else { continue };
            if rest.is_empty() || part.len() < FULL && day(first) >= utc_day(now) {
                continue;
            }
            let reads: Vec<_> = part.iter().map(|segment| self.text(segment)).collect();
            let texts: Vec<_> = stream::iter(reads).buffered(READ_AHEAD).try_collect().await?;
            // An object has more than its own line if packing was cut short. One with none is left as it was found.
            let own: Option<Vec<_>> = texts.iter().map(|text| Some(lines(0, text).next()?.1)).collect();
            let Some(own) = own else { continue };
            let mut packed = own.join(&b'\n');
            packed.push(b'\n');
            let _alone = locks.layout.write().await;
            if packed.len() > texts[0].len() {
                self.store.put(&first.object.path, packed).await?;
            }
            for segment in rest {
                self.store.delete(&segment.object.path).await?;
            }
        }
        Ok(())
    }

    /// The chain says what is going before it goes, which is how retention differs from tampering.
    pub(crate) async fn expire(&self, chain: &Chain, before: Timestamp) -> Result<(), StoreError> {
        let Some(through) = self.expired(chain, before).await? else { return Ok(()) };
        self.append_any(chain, &Event::Expiry { through }, Timestamp::now()).await?;
        self.remove_through(chain, through).await
    }

    /// The last sequence number of the objects whose records are all from before `time`.
    async fn expired(&self, chain: &Chain, time: Timestamp) -> Result<Option<u64>, StoreError> {
        let mut through = None;
        for segment in self.segments(chain).await? {
            let text = self.text(&segment).await?;
            match lines(segment.first, &text).last() {
                Some((place, line)) if parse(line).is_some_and(|last| last.time < time) => {
                    through = through.max(Some(place))
                }
                _ => break,
            }
        }
        Ok(through)
    }

    async fn remove_through(&self, chain: &Chain, sequence: u64) -> Result<(), StoreError> {
        let locks = self.locks(chain);
        let _alone = locks.layout.write().await;
        let segments = self.segments(chain).await?;
        for (position, segment) in segments.iter().enumerate() {
            let last = segments.get(position + 1).map_or(segment.first, |next| next.first - 1);
            if last > sequence {
                break;
            }
            self.store.delete(&segment.object.path).await?;
        }
        Ok(())
    }
}

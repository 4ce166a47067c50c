//! Reads of the API server that callers share. Nobody is given one that began before they asked, so unlike a cache this
//! never misses an edit, and a burst still needs only a few.

use std::time::Duration;

use forgeyard_domain::digest::Digest;
use tokio::time::{Instant, timeout};

use crate::locks::Locks;

/// A read that hangs must hold up only its own caller.
const WAIT_AT_MOST: Duration = Duration::from_secs(2);

pub(crate) struct Reads<T>(Locks<Option<(Instant, T)>>);

impl<T> Default for Reads<T> {
    fn default() -> Self {
        Self(Locks::default())
    }
}

impl<T: Clone> Reads<T> {
    pub(crate) async fn fresh<E>(&self, name: &str, read: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        let asked = Instant::now();
        let mut turn = timeout(WAIT_AT_MOST, self.0.lock(Digest::of(name))).await.ok();
        if let Some(Some((began, found))) = turn.as_deref()
            && *began > asked
        {
            return Ok(found.clone());
        }
        let (began, found) = (Instant::now(), read.await?);
        turn.iter_mut().for_each(|last| **last = Some((began, found.clone())));
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use std::{cell::Cell, future::pending};

    use super::*;

    #[tokio::test]
    async fn those_who_come_during_a_read_share_the_next_one() {
        let (reads, count) = (Reads::default(), Cell::new(0));
        let read = async || {
            count.set(count.get() + 1);
            tokio::task::yield_now().await;
            Ok::<_, ()>(count.get())
        };
        let all = futures::future::try_join_all((0..5).map(|_| reads.fresh("a", read()))).await;
        assert_eq!((all, reads.fresh("a", read()).await), (Ok(vec![1, 2, 2, 2, 2]), Ok(3)));
    }

    #[tokio::test]
    async fn a_read_that_hangs_is_not_waited_for() {
        let reads = Reads::default();
        tokio::select! {
            biased;
            _ = reads.fresh("a", pending::<Result<u8, ()>>()) => panic!("it cannot end"),
            found = reads.fresh("a", async { Ok::<_, ()>(7) }) => assert_eq!(found, Ok(7)),
        }
    }
}

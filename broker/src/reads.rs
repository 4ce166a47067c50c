//! Reads of the API server that callers share. Nobody is given one that began before they asked, so unlike a cache this
//! never misses an edit, and a burst still needs only a few.

use std::time::Duration;

use forgeyard_domain::digest::Digest;
use tokio::time::{Instant, sleep_until, timeout};

use crate::locks::Locks;

/// A read that hangs must hold up only its own caller.
const WAIT_AT_MOST: Duration = Duration::from_secs(2);
/// Once callers queue, reads begin this far apart, so that more of them share each. A lone caller never waits.
const APART: Duration = Duration::from_millis(100);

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
        match turn.as_deref() {
            Some(Some((began, found))) if *began > asked => return Ok(found.clone()),
            Some(Some((began, _))) => sleep_until(*began + APART).await,
            _ => {}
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
    async fn once_callers_queue_one_who_comes_a_little_later_shares_their_read() {
        let (reads, count) = (Reads::default(), Cell::new(0));
        let read = async || {
            count.set(count.get() + 1);
            tokio::task::yield_now().await;
            Ok::<_, ()>(count.get())
        };
        let first_and_later = async { (reads.fresh("a", read()).await, reads.fresh("a", read()).await) };
        tokio::time::pause();
        let after_a_while = async {
            tokio::time::sleep(APART / 2).await;
            reads.fresh("a", read()).await
        };
        assert_eq!(
            tokio::join!(biased; first_and_later, reads.fresh("a", read()), after_a_while),
            ((Ok(1), Ok(2)), Ok(2), Ok(2))
        );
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

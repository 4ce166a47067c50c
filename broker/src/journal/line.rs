//! One line of a chain, and its hash. docs/audit.md gives the format, for those who check it themselves.

use forgeyard_domain::{
    audit::{Chain, Chained},
    digest::Digest,
};
use jiff::Timestamp;
use serde::Serialize;
use ulid::Ulid;

/// A chain's last record. The default is that of an empty chain.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Head {
    pub(crate) sequence: u64,
    pub(crate) time: Timestamp,
    pub(crate) hash: Option<Digest>,
}

impl Head {
    /// The next line, with its line end.
    pub(super) fn then<T: Serialize>(
        self,
        chain: &Chain,
        entry: &T,
        now: Timestamp,
    ) -> serde_json::Result<(String, Self)> {
        // Searching by time needs it to run forwards, even if the clock does not.
        let time = Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now).max(self.time);
        let (sequence, blank) = (self.sequence.saturating_add(1), Digest::from([0; 32]));
        let id = Ulid::from_datetime(time.into()).to_string();
        let record = Chained { id, time, chain: chain.clone(), sequence, entry, previous: self.hash, hash: blank };
        let mut line = serde_json::to_string(&record)?;
        line.truncate(line.len() - ending(blank).len());
        let hash = Digest::of(&line);
        Ok((format!("{line}{}\n", ending(hash)), Self { sequence, time, hash: Some(hash) }))
    }
}

/// Whether `hash` ends the line, and is that of all before it.
pub(super) fn is_sealed(line: &[u8], hash: Digest) -> bool {
    line.strip_suffix(ending(hash).as_bytes()).is_some_and(|sealed| Digest::of(sealed) == hash)
}

fn ending(hash: Digest) -> String {
    format!(r#","hash":"{hash}"}}"#)
}

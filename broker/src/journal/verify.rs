//! Checking a chain: each record against its own hash, its place and the record before it.

use std::ops::ControlFlow;

use forgeyard_domain::{audit::Chain, digest::Digest, reader::Verified};

use serde::Serialize;

use super::{Journal, Start, line::is_sealed, parse, tidy::expiry};
use crate::store::StoreError;

struct Check {
    found: Verified,
    anchor: Option<Digest>,
    first: Option<u64>,
    last: u64,
    /// The last record that retention is said to have removed.
    expired: u64,
}

impl Check {
    fn next(&mut self, place: u64, line: &[u8]) -> Result<(), String> {
        if self.first.is_some() && place != self.last + 1 {
            return Err(format!("Records are missing between {} and {place}.", self.last));
        }
        let record = parse(line).ok_or_else(|| format!("Record {place} cannot be read."))?;
        if !is_sealed(line, record.hash) {
            return Err(format!("Record {place} has been changed: it does not match its hash."));
        }
        if record.sequence != place || record.chain != self.found.chain {
            return Err(format!("Record {place} is missing, and another is in its place."));
        }
        if (self.first.is_some() || place == 1) && record.previous != self.found.head {
            return Err(format!("Record {place} does not follow from the one before, which has been replaced."));
        }
        if let Some(through) = expiry(line) {
            self.expired = self.expired.max(through);
        }
        self.first.get_or_insert(place);
        (self.last, self.found.head) = (place, Some(record.hash));
        self.found.records += 1;
        self.found.has_anchor |= self.anchor == Some(record.hash);
        Ok(())
    }

    /// `written` is the last record that the broker remembers writing.
    fn end(&self, written: u64) -> Option<String> {
        match self.first {
            Some(first) if first.saturating_sub(1) > self.expired => {
                Some(format!("The records before {first} are missing, and retention did not remove them all."))
            }
            _ if self.last < written => Some(format!("The records after {} are missing, up to {written}.", self.last)),
            _ => None,
        }
    }
}

impl<T: Serialize> Journal<T> {
    pub(crate) async fn verify(&self, chain: &Chain, anchor: Option<Digest>) -> Result<Verified, StoreError> {
        let written = self.locks(chain).head.lock().await.map_or(0, |head| head.sequence);
        let found = Verified { chain: chain.clone(), records: 0, head: None, has_anchor: false, fault: None };
        let mut check = Check { found, anchor, first: None, last: 0, expired: 0 };
        let mut fault = None;
        let visit = |place, line: &[u8]| {
            fault = check.next(place, line).err();
            Ok(if fault.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        self.scan(chain, Start::Sequence(0), visit).await?;
        Ok(Verified { fault: fault.or_else(|| check.end(written)), ..check.found })
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, path::PathBuf};

    use forgeyard_domain::audit::Event;

    use super::*;
    use crate::{
        audit::Audit,
        journal::tests::{at, chain},
        store::tests::fresh,
    };

    async fn five() -> (tempfile::TempDir, Audit) {
        let (root, store) = fresh().await;
        let audit = Audit::new(store);
        for second in 1..=5 {
            audit.journal.append(&chain(), &Event::Expiry { through: 0 }, at(second)).await.unwrap();
        }
        (root, audit)
    }

    async fn fault_after(tamper: impl Fn(&dyn Fn(u64) -> PathBuf)) -> String {
        let (root, audit) = five().await;
        tamper(&|sequence| root.path().join(format!("audit/ci/u/{sequence:012}.jsonl")));
        audit.journal.verify(&chain(), None).await.unwrap().fault.unwrap_or_default()
    }

    fn edit(path: PathBuf, reseal: bool) {
        let mut line = fs::read_to_string(&path).unwrap().replace(r#""through":0"#, r#""through":1"#);
        if reseal {
            let (sealed, _) = line.split_once(r#","hash""#).unwrap();
            line = format!(r#"{sealed},"hash":"{}"}}"#, Digest::of(sealed));
        }
        fs::write(path, line).unwrap();
    }

    #[tokio::test]
    async fn every_kind_of_tampering_is_named() {
        assert_eq!(fault_after(|_| {}).await, "");
        assert!(fault_after(|file| edit(file(3), false)).await.starts_with("Record 3 has been changed"));
        assert!(fault_after(|file| edit(file(3), true)).await.starts_with("Record 4 does not follow"));
        assert!(fault_after(|file| fs::write(file(3), "{").unwrap()).await.starts_with("Record 3 cannot be read"));
        assert!(fault_after(|file| fs::rename(file(4), file(3)).unwrap()).await.starts_with("Record 3 is missing"));
        for (removed, expected) in [(1, "before 2"), (3, "between 2 and 4"), (5, "after 4")] {
            assert!(fault_after(|file| fs::remove_file(file(removed)).unwrap()).await.contains(expected));
        }
    }

    #[tokio::test]
    async fn what_retention_removed_is_no_fault() {
        let (_root, audit) = five().await;
        let anchor = audit.journal.verify(&chain(), None).await.unwrap().head;
        audit.journal.expire(&chain(), at(4)).await.unwrap();
        let found = audit.journal.verify(&chain(), anchor).await.unwrap();
        assert_eq!((found.records, found.has_anchor, found.fault), (3, true, None));
    }
}

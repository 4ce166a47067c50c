//! Files on their way to a task. They have not been masked yet, so they stay in memory, and not for long.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::body::Bytes;
use forgeyard_domain::{
    reader::{MAX_UPLOAD_BYTES, MAX_UPLOADED_BYTES},
    routing::DataClass,
};
use parking_lot::Mutex;
use ulid::Ulid;

use crate::error::BrokerError;

const KEEP_FOR: Duration = Duration::from_secs(300);
const MOST_FOR_ALL: usize = 6 * MAX_UPLOAD_BYTES;
/// What each counts as at least, which bounds their number.
const LEAST_BYTES: usize = 64 << 10;

pub(crate) struct Upload {
    pub(crate) tenant_uid: String,
    pub(crate) name: String,
    pub(crate) class: Option<DataClass>,
    pub(crate) bytes: Bytes,
}

#[derive(Default)]
pub(crate) struct Uploads(Mutex<HashMap<String, (Arc<Upload>, Instant)>>);

impl Uploads {
    pub(crate) fn add(&self, upload: Upload) -> Result<String, BrokerError> {
        self.expire();
        let mut held = self.0.lock();
        let (mut own, mut all) = (0, 0);
        for other in held.values().map(|(other, _)| &**other).chain([&upload]) {
            let size = other.bytes.len().max(LEAST_BYTES);
            all += size;
            own += if other.tenant_uid == upload.tenant_uid { size } else { 0 };
        }
        if own > MAX_UPLOADED_BYTES || all > MOST_FOR_ALL {
            let message =
                "it holds as many uploads as it can, which is 64 MiB for a namespace. Gzip the files, or wait";
            return Err(BrokerError::Busy(message.to_owned()));
        }
        let id = Ulid::generate().to_string();
        held.insert(id.clone(), (Arc::new(upload), Instant::now()));
        Ok(id)
    }

    pub(crate) fn get(&self, tenant_uid: &str, id: &str) -> Option<Arc<Upload>> {
        self.0.lock().get(id).map(|(upload, _)| upload.clone()).filter(|upload| upload.tenant_uid == tenant_uid)
    }

    pub(crate) fn remove(&self, tenant_uid: &str, id: &str) {
        self.0.lock().retain(|known, (upload, _)| known != id || upload.tenant_uid != tenant_uid);
    }

    pub(crate) async fn keep_expiring(&self) {
        loop {
            tokio::time::sleep(KEEP_FOR / 10).await;
            self.expire();
        }
    }

    fn expire(&self) {
        self.0.lock().retain(|_, (_, since)| since.elapsed() < KEEP_FOR);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenant_has_only_its_own_uploads_and_its_own_share() {
        let (uploads, bytes) = (Uploads::default(), Bytes::from(vec![0; MAX_UPLOAD_BYTES]));
        let add = |tenant: &str| {
            uploads.add(Upload { tenant_uid: tenant.into(), name: "f".into(), class: None, bytes: bytes.clone() }).ok()
        };
        let [Some(id), Some(_), None, Some(_)] = ["a", "a", "a", "b"].map(add) else { panic!("wrong shares") };
        uploads.remove("b", &id);
        assert!(uploads.get("a", &id).is_some() && uploads.get("b", &id).is_none());
    }
}

//! The store on the broker's volume. docs/operations.md gives its layout.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use forgeyard_domain::{
    budget::Usage,
    digest::Digest,
    reason::{Problem, Reason},
    step::StepResult,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

const FORMAT: &str = "1";
pub(crate) const BLOBS: &str = "blobs";
pub(crate) const RUNS: &str = "runs";

#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("the store cannot be used: {0}")]
    Disk(#[from] io::Error),
    #[error("a record in the store is damaged: {0}")]
    Record(#[from] serde_json::Error),
    #[error("the store has lost {0}, or holds other bytes under that name")]
    Blob(Digest),
    #[error("the store has format {0}, and this version reads format {FORMAT}: run the newer broker that wrote it")]
    Format(String),
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        Reason::StoreFailed
            .because(format!("The broker says that {error}. Check its volume, then create the task again."))
    }
}

/// What is known of one step. With a request and no result, the broker stopped during the call.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The exact bodies that went to a model.
    pub(crate) requests: Vec<Digest>,
    /// The most that the call can have cost.
    pub(crate) reserved: Usage,
    pub(crate) result: Option<StepResult>,
}

pub(crate) struct Store {
    pub(crate) tenants: PathBuf,
}

impl Store {
    pub(crate) fn open(root: &Path) -> Result<Self, StoreError> {
        let marker = root.join("FORMAT");
        match read(&marker)?.map(|found| String::from_utf8_lossy(&found).trim().to_owned()) {
            None => write_whole(&marker, format!("{FORMAT}\n").as_bytes())?,
            Some(found) if found == FORMAT => {}
            Some(found) => return Err(StoreError::Format(found)),
        }
        Ok(Self { tenants: root.join("tenants") })
    }

    /// Both uids are the API server's, so they are safe as file names.
    pub(crate) fn run(&self, tenant_uid: &str, task_uid: &str) -> Run {
        let tenant = self.tenants.join(tenant_uid);
        Run { blobs: tenant.join(BLOBS), steps: tenant.join(RUNS).join(task_uid) }
    }
}

/// One task's steps, and its tenant's blobs.
pub(crate) struct Run {
    blobs: PathBuf,
    steps: PathBuf,
}

impl Run {
    /// Writes even a blob that is there, since its age is what keeps the sweep off it until a record names it.
    pub(crate) async fn put(&self, bytes: Vec<u8>) -> Result<Digest, StoreError> {
        let digest = Digest::of(&bytes);
        let path = self.blobs.join(digest.hex());
        blocking(move || write_whole(&path, &bytes)).await?;
        Ok(digest)
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, digest: Digest) -> Result<T, StoreError> {
        let path = self.blobs.join(digest.hex());
        let bytes = blocking(move || read(&path)).await?.filter(|bytes| Digest::of(bytes) == digest);
        Ok(serde_json::from_slice(&bytes.ok_or(StoreError::Blob(digest))?)?)
    }

    pub(crate) async fn record(&self, step: usize) -> Result<Option<Record>, StoreError> {
        let path = self.path(step);
        Ok(blocking(move || read(&path)).await?.map(|bytes| serde_json::from_slice(&bytes)).transpose()?)
    }

    pub(crate) async fn start(&self, step: usize, request: Digest, reserved: Usage) -> Result<(), StoreError> {
        self.update(step, |record| {
            record.requests.push(request);
            record.reserved = reserved;
        })
        .await
    }

    pub(crate) async fn finish(&self, step: usize, result: &StepResult) -> Result<(), StoreError> {
        self.update(step, |record| record.result = Some(result.clone())).await
    }

    pub(crate) async fn spent_before(&self, step: usize) -> Result<Usage, StoreError> {
        let mut spent = Usage::default();
        for earlier in 1..step {
            let record = self.record(earlier).await?.unwrap_or_default();
            spent = spent
                + match record.result {
                    Some(StepResult::Answered { usage, .. } | StepResult::Failed { usage, .. }) => usage,
                    _ => record.reserved,
                };
        }
        Ok(spent)
    }

    /// A step has one flight at a time, so nothing else writes its record.
    async fn update(&self, step: usize, change: impl FnOnce(&mut Record)) -> Result<(), StoreError> {
        let mut record = self.record(step).await?.unwrap_or_default();
        change(&mut record);
        let (path, bytes) = (self.path(step), serde_json::to_vec(&record)?);
        Ok(blocking(move || write_whole(&path, &bytes)).await?)
    }

    fn path(&self, step: usize) -> PathBuf {
        self.steps.join(format!("{step}.json"))
    }
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}

fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// After a crash the file is whole or absent. Only its owner can read it.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    fs::File::open(folder)?.sync_all()
}

#[cfg(test)]
mod tests {
    use forgeyard_evidence::Bundle;
    use serde_json::{Value, json};
    use tempfile::TempDir;

    use super::*;

    #[tokio::test]
    async fn a_blob_is_its_tenants_alone_and_must_match_its_name() {
        let root = TempDir::new().unwrap();
        let store = Store::open(root.path()).unwrap();
        let digest = store.run("a", "t1").put(b"7".to_vec()).await.unwrap();
        assert_eq!(store.run("a", "t2").get::<u8>(digest).await.unwrap(), 7);
        assert!(matches!(store.run("b", "t3").get::<u8>(digest).await, Err(StoreError::Blob(_))));
        fs::write(root.path().join("tenants/a/blobs").join(digest.hex()), "8").unwrap();
        assert!(matches!(store.run("a", "t1").get::<u8>(digest).await, Err(StoreError::Blob(_))));
    }

    #[tokio::test]
    async fn an_unfinished_call_counts_at_its_reservation() {
        let root = TempDir::new().unwrap();
        let run = Store::open(root.path()).unwrap().run("a", "t");
        let tokens = |input_tokens| Usage { input_tokens, ..Usage::default() };
        for step in [1, 2] {
            run.start(step, Digest::of(""), tokens(1000)).await.unwrap();
        }
        run.finish(1, &StepResult::Failed { problem: Reason::InvalidAnswer.because(""), usage: tokens(7) })
            .await
            .unwrap();
        assert_eq!(run.spent_before(3).await.unwrap(), tokens(1007));
    }

    /// A broker wrote that folder. It is never made again: users' stores are as it is.
    #[tokio::test]
    async fn a_store_of_format_1_opens_whole() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/store-1");
        let run = Store::open(&root).unwrap().run("tenant", "task");
        for step in [0, 1] {
            let stored: Value = serde_json::from_slice(&fs::read(run.path(step)).unwrap()).unwrap();
            let record = run.record(step).await.unwrap().unwrap();
            assert_eq!(json!(record), stored);
            if let Some(StepResult::Gathered(context)) = record.result {
                let bundle: Bundle = run.get(context.bundle).await.unwrap();
                assert_eq!(json!(bundle), run.get::<Value>(context.bundle).await.unwrap());
            }
        }
    }

    #[test]
    fn a_store_from_a_newer_version_is_left_alone() {
        let root = TempDir::new().unwrap();
        fs::write(root.path().join("FORMAT"), "2\n").unwrap();
        assert!(matches!(Store::open(root.path()), Err(StoreError::Format(_))));
    }
}

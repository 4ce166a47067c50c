//! Removing what deleted tasks left in the store. A finalizer would strand namespaces instead.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs::{self, DirEntry},
    io,
    path::Path,
    time::{Duration, SystemTime},
};

use forgeyard_crds::AiTask;
use forgeyard_domain::step::StepResult;
use kube::{Api, api::ListParams};

use crate::{
    Broker,
    store::{self, BLOBS, RUNS, Record},
};

const EVERY: Duration = Duration::from_secs(600);
/// Anything newer may belong to a task that the listing missed, or to a step that has no record yet.
const GRACE: Duration = Duration::from_secs(3600);

pub(crate) async fn forever(broker: &Broker) {
    loop {
        match live_tasks(broker).await {
            Ok(live) => {
                let tenants = broker.store.tenants.clone();
                if let Err(error) = store::blocking(move || sweep(&tenants, &live, SystemTime::now() - GRACE)).await {
                    tracing::warn!(%error, "cannot sweep the store");
                }
            }
            Err(error) => tracing::warn!(%error, "cannot list tasks to sweep the store"),
        }
        tokio::time::sleep(EVERY).await;
    }
}

async fn live_tasks(broker: &Broker) -> kube::Result<HashSet<OsString>> {
    let tasks = Api::<AiTask>::all(broker.client.clone());
    let (mut live, mut page) = (HashSet::new(), ListParams::default().limit(500));
    loop {
        let listed = tasks.list_metadata(&page).await?;
        live.extend(listed.items.into_iter().filter_map(|task| task.metadata.uid).map(OsString::from));
        page.continue_token = listed.metadata.continue_.filter(|token| !token.is_empty());
        if page.continue_token.is_none() {
            return Ok(live);
        }
    }
}

fn sweep(tenants: &Path, live: &HashSet<OsString>, older_than: SystemTime) -> io::Result<()> {
    let is_old =
        |entry: &DirEntry| entry.metadata().and_then(|metadata| metadata.modified()).is_ok_and(|at| at < older_than);
    for tenant in entries(tenants)? {
        let mut named = HashSet::new();
        for run in entries(&tenant.path().join(RUNS))? {
            if !live.contains(&run.file_name()) && is_old(&run) {
                fs::remove_dir_all(run.path())?;
                continue;
            }
            for step in
                entries(&run.path())?.iter().filter(|step| step.path().extension().is_some_and(|end| end == "json"))
            {
                let record: Record = serde_json::from_slice(&fs::read(step.path())?).unwrap_or_default();
                named.extend(record.requests.iter().map(|digest| OsString::from(digest.hex())));
                if let Some(StepResult::Gathered(context)) = record.result {
                    named.insert(context.bundle.hex().into());
                }
            }
        }
        for blob in entries(&tenant.path().join(BLOBS))? {
            if !named.contains(&blob.file_name()) && is_old(&blob) {
                fs::remove_file(blob.path())?;
            }
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> io::Result<Vec<DirEntry>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listing => listing?.collect(),
    }
}

#[cfg(test)]
mod tests {
    use forgeyard_domain::budget::Usage;
    use tokio_test::block_on;

    use super::*;
    use crate::store::Store;

    #[test]
    fn only_what_deleted_tasks_left_a_while_ago_goes() {
        let root = tempfile::TempDir::new().unwrap();
        let store = Store::open(root.path()).unwrap();
        let [kept, deleted] = [("kept", "1"), ("deleted", "2")].map(|(task, body)| {
            let run = store.run("tenant", task);
            let digest = block_on(run.put(body.into())).unwrap();
            block_on(run.start(1, digest, Usage::default())).unwrap();
            move || (block_on(run.record(1)).unwrap().is_some(), block_on(run.get::<u8>(digest)).is_ok())
        });
        let live = HashSet::from(["kept".into()]);

        sweep(&store.tenants, &live, SystemTime::now() - GRACE).unwrap();
        assert_eq!((kept(), deleted()), ((true, true), (true, true)));
        sweep(&store.tenants, &live, SystemTime::now() + GRACE).unwrap();
        assert_eq!((kept(), deleted()), ((true, true), (false, false)));
    }
}

//! Removing a leaked secret from the store, and finding where else it went.

use std::{
    collections::{BTreeSet, HashSet},
    ops::ControlFlow,
};

use forgeyard_crds::{AiAgentRun, AiTask, owner_of};
use forgeyard_domain::{
    audit::{self, Caller, Chain, Event},
    reader::{LEAST_PURGED_BYTES, PurgeRequest, Purged},
    reason::Reason,
    step::StepResult,
};
use futures::TryStreamExt;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::{
    Broker,
    error::BrokerError,
    store::{Listed, Path, Record, Store, StoreError, TENANTS, folder, path},
};

/// The forms that a secret has in stored JSON. A log holds each of its lines apart.
struct Needle(Vec<String>);

impl Needle {
    fn new(secret: &str) -> Option<Self> {
        let lines = secret.lines().map(str::trim).filter(|line| line.len() >= LEAST_PURGED_BYTES);
        let quoted = lines.map(|line| json!(line).to_string());
        let forms: Vec<_> = quoted.map(|quoted| quoted[1..quoted.len() - 1].to_owned()).collect();
        (!forms.is_empty()).then_some(Self(forms))
    }

    fn is_in(&self, json: &[u8]) -> bool {
        let json = String::from_utf8_lossy(json);
        self.0.iter().any(|form| json.contains(form))
    }
}

pub(crate) async fn run(
    broker: &Broker,
    caller: Caller,
    namespace: Option<&str>,
    request: &PurgeRequest,
) -> Result<Purged, BrokerError> {
    let too_short = || BrokerError::BadRequest(format!("a secret must have at least {LEAST_PURGED_BYTES} characters"));
    let needle = Needle::new(&request.secret).ok_or_else(too_short)?;
    let (mut purged, mut found) = (Purged::default(), Vec::new());
    for (uid, chain) in tenants(broker, namespace).await? {
        let (paths, others) = search(&broker.store, &uid, &needle).await?;
        if let Some(chain) = &chain {
            let sent = |record: audit::Record| {
                if let Event::Egress { body, .. } = &record.entry {
                    match Store::request(&uid, *body) {
                        body if paths.contains(&body) => purged.sent.push(record),
                        body => purged.unsearched += i64::from(!others.contains(&body)),
                    }
                }
                ControlFlow::Continue(())
            };
            broker.audit.find(chain, 0, sent).await?;
        }
        found.push((chain, paths));
    }
    // By a bundle's digest or a task's uid.
    let named: HashSet<_> = found.iter().flat_map(|(_, paths)| paths).filter_map(|path| path.parts().nth(3)).collect();
    let named: HashSet<_> = named.iter().map(|part| owner_of(part.as_ref())).collect();
    let holder = |task: &AiTask, whole: Value| {
        let keys = [task.uid(), task.context().map(|context| context.bundle.hex())];
        let holds =
            keys.iter().flatten().any(|key| named.contains(key.as_str())) || needle.is_in(whole.to_string().as_bytes());
        holds.then(|| format!("{}/{}", task.namespace().unwrap_or_default(), task.name_any()))
    };
    broker.each(namespace, |task: AiTask| purged.tasks.extend(holder(&task, json!(task)))).await?;
    broker.each(namespace, |run: AiAgentRun| purged.runs.extend(holder(&run.as_task(), json!(run)))).await?;
    let own = broker.chain(&broker.namespace).await?;
    for (chain, paths) in found.iter().filter(|(_, paths)| !paths.is_empty()) {
        let removed: Vec<_> = paths.iter().map(ToString::to_string).collect();
        purged.removed.extend(removed.clone());
        if request.dry_run {
            continue;
        }
        if let Some(chain) = chain.as_ref().or(own.as_ref()) {
            broker.audit.record(chain, Event::Purge { caller: caller.clone(), removed }).await?;
        }
        for path in paths {
            remove(&broker.store, path).await?;
        }
    }
    Ok(purged)
}

/// Each by its uid. A deleted namespace whose tasks only ever used rules has no chain to give its name.
async fn tenants(broker: &Broker, namespace: Option<&str>) -> Result<Vec<(String, Option<Chain>)>, BrokerError> {
    let mut chains = broker.audit.chains(namespace).await?;
    if let Some(namespace) = namespace {
        chains.extend(broker.chain(namespace).await?);
    }
    let stored = broker.store.folders(&path([TENANTS])).await?;
    let uids =
        stored.into_iter().chain(chains.iter().map(|chain| chain.uid.clone())).collect::<BTreeSet<_>>().into_iter();
    let known = uids.map(|uid| (chains.iter().find(|chain| chain.uid == uid).cloned(), uid));
    Ok(known.filter(|(chain, _)| chain.is_some() || namespace.is_none()).map(|(chain, uid)| (uid, chain)).collect())
}

/// The tenant's objects that hold it, and those that do not.
async fn search(
    store: &Store,
    tenant_uid: &str,
    needle: &Needle,
) -> Result<(BTreeSet<Path>, BTreeSet<Path>), StoreError> {
    let holds = |Listed { path, .. }| async move {
        Ok((store.get(&path).await?.is_some_and(|bytes| needle.is_in(&bytes)), path))
    };
    let mut objects = store.list(&path([TENANTS, tenant_uid])).map_ok(holds).try_buffer_unordered(8);
    let (mut holders, mut others) = (BTreeSet::new(), BTreeSet::new());
    while let Some((holds, path)) = objects.try_next().await? {
        if holds { &mut holders } else { &mut others }.insert(path);
    }
    Ok((holders, others))
}

/// A step's record stays without its result, or the step would run and be paid for again.
async fn remove(store: &Store, path: &Path) -> Result<(), StoreError> {
    if path.parts().nth(2).is_none_or(|part| part.as_ref() != folder::RUNS) || path.extension() != Some("json") {
        return store.delete(path).await;
    }
    let mut record: Record = store.read(path).await.ok().flatten().unwrap_or_default();
    let usage = record.usage();
    record.result = Some(StepResult::Failed { problem: Reason::StoreFailed.because("It was purged."), usage });
    store.write(path, &record).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_as_json_writes_it_and_by_any_long_line() {
        let stored = json!({"text": "12 | pass\"wo\\rd-é\n13 | second-line-of-a-key"}).to_string();
        let is_found = |secret| Needle::new(secret).unwrap().is_in(stored.as_bytes());
        assert!(
            is_found("pass\"wo\\rd-é\r\n")
                && is_found("--\nsecond-line-of-a-key\n--")
                && !is_found("--\nanother-secret")
        );
        assert!(Needle::new("short\n").is_none());
    }
}

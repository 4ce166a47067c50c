//! Recording each change of a policy, provider, route, connection or trigger, even one made while the broker was down.

use std::collections::{HashMap, HashSet};

use forgeyard_crds::{AiConnection, AiPolicy, AiProvider, AiTrigger, ModelRoute};
use forgeyard_domain::{
    audit::{Chain, Change, Event, Object},
    digest::Digest,
};
use futures::{StreamExt, TryStreamExt};
use kube::{
    Api, Resource, ResourceExt,
    core::{ApiResource, DynamicObject},
};
use kube_runtime::watcher;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::object;
use crate::{
    Broker,
    error::{BrokerError, retry},
    store::{Path, path},
};

const SEEN: &str = "seen";

/// An object as it was last recorded.
#[derive(Serialize, Deserialize)]
struct Seen {
    chain: Chain,
    object: Object,
}

pub(crate) async fn forever(broker: &Broker) {
    let kinds =
        [kind::<AiPolicy>(), kind::<AiProvider>(), kind::<ModelRoute>(), kind::<AiConnection>(), kind::<AiTrigger>()];
    futures::future::join_all(kinds.iter().map(|kind| retry("record changes", || watch(broker, kind)))).await;
}

fn kind<K: Resource<DynamicType = ()>>() -> ApiResource {
    ApiResource::erase::<K>(&())
}

async fn watch(broker: &Broker, kind: &ApiResource) -> Result<(), BrokerError> {
    let mut log = Log { broker, resource: &kind.kind, seen: HashMap::new() };
    let mut stored = broker.store.list(&path([SEEN, &kind.kind]));
    while let Some(listed) = stored.try_next().await? {
        let seen: Option<Seen> = broker.store.read(&listed.path).await?;
        log.seen.extend(seen.map(|seen| (seen.object.uid.clone(), seen)));
    }
    let api = Api::<DynamicObject>::all_with(broker.client.clone(), kind);
    let (mut events, mut listed) = (watcher(api, watcher::Config::default()).boxed(), Vec::new());
    while let Some(event) = events.try_next().await? {
        match event {
            watcher::Event::Init => listed.clear(),
            watcher::Event::InitApply(found) => listed.push(found),
            watcher::Event::InitDone => {
                let present: HashSet<_> = listed.iter().filter_map(DynamicObject::uid).collect();
                let gone: Vec<_> = log.seen.keys().filter(|uid| !present.contains(*uid)).cloned().collect();
                for uid in gone {
                    log.deleted(&uid).await?;
                }
                for found in std::mem::take(&mut listed) {
                    log.applied(found).await?;
                }
            }
            watcher::Event::Apply(found) => log.applied(found).await?,
            watcher::Event::Delete(found) => log.deleted(&found.uid().unwrap_or_default()).await?,
        }
    }
    Ok(())
}

struct Log<'a> {
    broker: &'a Broker,
    resource: &'a str,
    /// By uid.
    seen: HashMap<String, Seen>,
}

impl Log<'_> {
    async fn applied(&mut self, mut found: DynamicObject) -> Result<(), BrokerError> {
        let object = object(&found);
        let (chain, change) = match self.seen.get(&object.uid) {
            Some(seen) if seen.object.generation >= object.generation => return Ok(()),
            Some(seen) => (seen.chain.clone(), Change::Updated),
            None => match self.broker.chain(object.namespace.as_ref().unwrap_or(&self.broker.namespace)).await? {
                Some(chain) => (chain, Change::Created),
                None => return Ok(()),
            },
        };
        let writers = found.managed_fields().iter().filter(|entry| entry.subresource.is_none());
        let manager = writers.max_by_key(|entry| &entry.time).and_then(|entry| entry.manager.clone());
        let spec = found.data.get_mut("spec").map(|spec| without_patterns(spec.take()));
        let event = Event::Change { resource: self.resource.to_owned(), object: object.clone(), change, manager, spec };
        self.broker.audit.record(&chain, event).await?;
        let seen = Seen { chain, object };
        self.broker.store.write(&self.path(&seen.object.uid), &seen).await?;
        self.seen.insert(seen.object.uid.clone(), seen);
        Ok(())
    }

    async fn deleted(&mut self, uid: &str) -> Result<(), BrokerError> {
        let Some(Seen { chain, object }) = self.seen.remove(uid) else { return Ok(()) };
        let resource = self.resource.to_owned();
        let event = Event::Change { resource, object, change: Change::Deleted, manager: None, spec: None };
        self.broker.audit.record(&chain, event).await?;
        Ok(self.broker.store.delete(&self.path(uid)).await?)
    }

    fn path(&self, uid: &str) -> Path {
        path([SEEN, self.resource, uid])
    }
}

/// A redaction pattern may be the very secret that it masks, and a record is for good. Four digits of its digest show
/// that it changed, and are too few to guess it from.
fn without_patterns(mut spec: Value) -> Value {
    for pattern in spec.pointer_mut("/redaction/patterns").and_then(Value::as_array_mut).into_iter().flatten() {
        *pattern = Digest::of(pattern.as_str().unwrap_or_default()).hex()[..4].into();
    }
    spec
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_reads_whole() {
        crate::format_1::reads_whole::<Seen>("seen/*");
    }
}

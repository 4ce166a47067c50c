//! Making tasks, and being the floor: a create and two status patches, with nothing else running.

use std::{collections::HashSet, future::ready, ops::Range, time::Instant};

use forgeyard_rig::{LOG, has_ended, merged, resource, task_spec, verdict};
use futures::{StreamExt, stream, stream::BoxStream};
use kube::{
    Api, Client, Config,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch},
    config::Kubeconfig,
};
use kube_runtime::{WatchStreamExt, watcher, watcher::Event};
use serde_json::{Value, json};

/// Requests under way at once in a burst.
const AT_ONCE: usize = 16;

pub(crate) struct Load {
    tasks: Api<DynamicObject>,
    logs: Api<DynamicObject>,
}

/// Each differs, so that no answer is reused.
pub(crate) fn log(number: usize) -> String {
    let passed: String =
        (0..200).map(|case| format!("ok {case} - case_{case} took {}ms\n", (case * number) % 97)).collect();
    format!("build {number}\n{passed}{}", LOG.replace("got 4", &format!("got {}", number + 4)))
}

impl Load {
    pub(crate) async fn new(namespace: &str) -> Self {
        let file = Kubeconfig::read_from(std::env::var("FORGEYARD_TEST_KUBECONFIG").unwrap()).unwrap();
        let config = Config::from_custom_kubeconfig(file, &Default::default()).await.unwrap();
        let client = Client::try_from(config).unwrap();
        let api = |group, version, kind| {
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
            Api::namespaced_with(client.clone(), namespace, &resource)
        };
        Self { tasks: api("ai.forgeyard.dev", "v1alpha1", "AiTask"), logs: api("", "v1", "ConfigMap") }
    }

    pub(crate) async fn write_logs(&self, numbers: Range<usize>) {
        let write = async |number| {
            let metadata = json!({"name": format!("log-{number}")});
            create(&self.logs, json!({"metadata": metadata, "data": {"build.log": log(number)}})).await;
        };
        stream::iter(numbers).for_each_concurrent(AT_ONCE, write).await;
    }

    async fn ask(&self, number: usize, batch: usize) {
        let evidence = json!([{"configMap": {"name": format!("log-{number}"), "key": "build.log"}}]);
        let own = json!({"subject": {"named": {"name": format!("build-{number}")}}, "evidence": evidence});
        let task = resource("AiTask", &format!("task-{number}"), merged(task_spec(), own));
        create(&self.tasks, merged(task, json!({"metadata": {"labels": {"batch": batch.to_string()}}}))).await;
    }

    /// The status of each task of a batch as it ends. All must have had an answer of their own from the model.
    async fn endings(&self, batch: usize) -> BoxStream<'static, Value> {
        let mut events =
            watcher(self.tasks.clone(), watcher::Config::default().labels(&format!("batch={batch}"))).boxed();
        while !matches!(events.next().await, Some(Ok(Event::InitDone))) {}
        let mut seen = HashSet::new();
        let ended = events.applied_objects().filter_map(move |task| {
            // A watch that has fallen behind lists them all again.
            ready(task.ok().filter(|task| has_ended(&task.data) && seen.insert(task.metadata.uid.clone())))
        });
        let checked = ended.map(|mut task| {
            assert!(verdict(&task.data).1.ends_with("its citations were checked."), "{:#}", task.data);
            task.data["status"].take()
        });
        checked.boxed()
    }

    /// One at a time. Gives the seconds from each create to its recommendation, and the last status.
    pub(crate) async fn in_turn(&self, numbers: Range<usize>) -> (Vec<f64>, Value) {
        let (mut endings, mut times, mut last) = (self.endings(numbers.start).await, Vec::new(), Value::Null);
        for number in numbers.clone() {
            let started = Instant::now();
            self.ask(number, numbers.start).await;
            last = endings.next().await.unwrap();
            times.push(started.elapsed().as_secs_f64());
        }
        (times, last)
    }

    /// Gives the seconds until all have a recommendation.
    pub(crate) async fn burst(&self, numbers: Range<usize>) -> f64 {
        let (endings, started) = (self.endings(numbers.start).await, Instant::now());
        let asking = stream::iter(numbers.clone()).for_each_concurrent(AT_ONCE, |it| self.ask(it, numbers.start));
        tokio::join!(asking, endings.take(numbers.len()).count());
        started.elapsed().as_secs_f64()
    }

    /// The two patches add up to `status`, and no part of it is sent twice.
    async fn bare(&self, number: usize, status: &Value) -> f64 {
        let first = merged(status.clone(), json!({"recommendation": null, "lifecycle": null}));
        let second = json!({"recommendation": status["recommendation"], "lifecycle": status["lifecycle"]});
        let started = Instant::now();
        self.ask(number, 0).await;
        for part in [first, second] {
            let patch = Patch::Merge(json!({"status": part}));
            self.tasks.patch_status(&format!("task-{number}"), &Default::default(), &patch).await.unwrap();
        }
        started.elapsed().as_secs_f64()
    }

    pub(crate) async fn floor_in_turn(&self, numbers: Range<usize>, status: &Value) -> Vec<f64> {
        stream::iter(numbers).then(|number| self.bare(number, status)).collect().await
    }

    pub(crate) async fn floor_burst(&self, numbers: Range<usize>, status: &Value) -> f64 {
        let started = Instant::now();
        stream::iter(numbers).map(|number| self.bare(number, status)).buffer_unordered(AT_ONCE).count().await;
        started.elapsed().as_secs_f64()
    }
}

async fn create(api: &Api<DynamicObject>, object: Value) {
    api.create(&Default::default(), &serde_json::from_value(object).unwrap()).await.unwrap();
}

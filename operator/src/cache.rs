//! What the operator knows of the cluster.

mod wake;
mod watch;

use std::{collections::HashMap, fmt::Debug, sync::Arc, time::Instant};

use forgeyard_crds::{
    AiAgentRun, AiConnection, AiDecision, AiEvaluation, AiPolicy, AiProvider, AiTask, AiTrigger, ModelRoute,
};
use forgeyard_domain::{
    pod::PROVIDER_LABEL,
    step::{RunKind, TRUST_CONFIG_MAP},
};
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Pod};
use kube::{Api, Client, Resource};
use kube_runtime::{
    reflector::{
        Store,
        store::{Writer, WriterDropped},
    },
    watcher,
};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::task::JoinSet;

pub(crate) use self::wake::{RunWaker, Waker, Wakers, queues};
use self::watch::Watch;
use crate::{broker::Broker, calls::Calls, lifecycle::Recommendations, pod};

/// A whole page is in memory while it is read, even of objects that are not kept.
const PAGE_SIZE: u32 = 100;

/// The bounds that every watched kind meets.
pub(crate) trait Kind:
    Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + Sync + 'static
{
}
impl<K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + Sync + 'static> Kind for K {}

/// Who is told of changes.
pub(crate) struct Sinks {
    pub(crate) wake: Wakers,
    pub(crate) broker: Arc<Broker>,
    pub(crate) calls: Arc<Calls>,
}

#[derive(Clone)]
pub(crate) struct Cache {
    /// Unfinished tasks only, so that history costs no memory.
    pub(crate) tasks: Store<AiTask>,
    /// Unfinished ones too.
    pub(crate) runs: Store<AiAgentRun>,
    /// Finished ones as well, since the gate reads their results.
    pub(crate) evaluations: Store<AiEvaluation>,
    pub(crate) recommendations: Arc<Recommendations>,
    /// Those that are yet to be weighed.
    pub(crate) decisions: Store<AiDecision>,
    pub(crate) providers: Store<AiProvider>,
    pub(crate) policies: Store<AiPolicy>,
    pub(crate) routes: Store<ModelRoute>,
    pub(crate) connections: Store<AiConnection>,
    pub(crate) triggers: Store<AiTrigger>,
    pub(crate) namespaces: Store<Namespace>,
    pub(crate) pods: Store<Pod>,
    trust: Store<ConfigMap>,
    /// By claim. A preempted pod is gone within seconds, and only its last state says why.
    deleted_pods: Arc<Mutex<HashMap<String, Deleted>>>,
}

type Deleted = (Arc<Pod>, Instant);

impl Cache {
    pub(crate) fn start(client: &Client, namespace: &str, models_namespace: &str, sinks: Sinks) -> (Self, JoinSet<()>) {
        let (tasks, providers, routes) = (Writer::default(), Writer::default(), Writer::default());
        let (namespaces, pods, trust) = (Writer::default(), Writer::default(), Writer::default());
        let (policies, decisions, runs) = (Writer::default(), Writer::default(), Writer::default());
        let (connections, triggers, evaluations) = (Writer::default(), Writer::default(), Writer::default());
        let cache = Self {
            tasks: tasks.as_reader(),
            runs: runs.as_reader(),
            evaluations: evaluations.as_reader(),
            recommendations: Arc::default(),
            decisions: decisions.as_reader(),
            providers: providers.as_reader(),
            policies: policies.as_reader(),
            routes: routes.as_reader(),
            connections: connections.as_reader(),
            triggers: triggers.as_reader(),
            namespaces: namespaces.as_reader(),
            pods: pods.as_reader(),
            trust: trust.as_reader(),
            deleted_pods: Arc::default(),
        };
        let watch = Watch { cache: cache.clone(), sinks: Arc::new(sinks) };
        let all = || watcher::Config::default().page_size(PAGE_SIZE);
        let mut watches = JoinSet::new();
        watches.spawn(watch.clone().run(
            Api::all(client.clone()),
            all(),
            tasks,
            |task| !task.is_finished(),
            Watch::task,
        ));
        watches.spawn(watch.clone().run(Api::all(client.clone()), all(), providers, |_| true, Watch::provider));
        watches.spawn(watch.clone().run(
            Api::all(client.clone()),
            all(),
            policies,
            |_| true,
            |watch, _| watch.wake_everything(),
        ));
        watches.spawn(watch.clone().run(
            Api::all(client.clone()),
            all(),
            decisions,
            |it| !it.is_finished(),
            Watch::decision,
        ));
        // A run's control can be edited after it has ended, and GitOps waits until that has been seen.
        let has_work = |it: &AiAgentRun| {
            !it.is_finished() || it.status.as_ref().map(|status| status.observed_generation) != it.metadata.generation
        };
        watches.spawn(watch.clone().run(Api::all(client.clone()), all(), runs, has_work, Watch::agent));
        watches.spawn(watch.clone().run(Api::all(client.clone()), all(), evaluations, |_| true, Watch::evaluation));
        watches.spawn(watch.clone().run(Api::all(client.clone()), all(), routes, |_| true, Watch::route));
        watches.spawn(watch.clone().run(Api::all(client.clone()), all(), connections, |_| true, Watch::connection));
        watches.spawn(watch.clone().run(Api::all(client.clone()), all(), triggers, |_| true, Watch::trigger));
        watches.spawn(watch.clone().run(Api::all(client.clone()), all(), namespaces, |_| true, |_, _| {}));
        let (api, ours) = (Api::namespaced(client.clone(), models_namespace), all().labels(PROVIDER_LABEL));
        watches.spawn(watch.clone().run(api, ours, pods, |_| true, Watch::pod));
        let (api, named) =
            (Api::namespaced(client.clone(), namespace), all().fields(&format!("metadata.name={TRUST_CONFIG_MAP}")));
        watches.spawn(watch.run(api, named, trust, |_| true, Watch::trust));
        (cache, watches)
    }

    /// Deciding on half a picture would free pods that are in use, and refuse tasks that have a route.
    pub(crate) async fn ready(&self) -> Result<(), WriterDropped> {
        self.tasks.wait_until_ready().await?;
        self.providers.wait_until_ready().await?;
        self.policies.wait_until_ready().await?;
        self.decisions.wait_until_ready().await?;
        self.runs.wait_until_ready().await?;
        self.evaluations.wait_until_ready().await?;
        self.routes.wait_until_ready().await?;
        self.connections.wait_until_ready().await?;
        self.triggers.wait_until_ready().await?;
        self.namespaces.wait_until_ready().await?;
        self.pods.wait_until_ready().await?;
        self.trust.wait_until_ready().await
    }

    /// The unfinished tasks, and those that stand for runs' model steps and evaluations' cases.
    pub(crate) fn all_as_tasks(&self) -> Vec<(RunKind, Arc<AiTask>)> {
        let turns = self.runs.state().into_iter().filter_map(|run| Some((RunKind::AiAgentRun, Arc::new(run.turn()?))));
        let cases = self.evaluations.state().into_iter();
        let cases = cases.filter_map(|it| Some((RunKind::AiEvaluation, Arc::new(it.turn(Default::default())?))));
        self.tasks.state().into_iter().map(|task| (RunKind::AiTask, task)).chain(turns).chain(cases).collect()
    }

    /// The pod that is, or until just now was, held by a claim. While a claim moves, the pod that serves wins.
    pub(crate) fn pod_for(&self, claim: &str) -> Option<Arc<Pod>> {
        let held = self.pods.state().into_iter().filter(|pod| pod::claim_of(pod) == Some(claim));
        let live = held.max_by_key(|pod| pod::is_serving(pod));
        live.or_else(|| self.deleted_pods.lock().get(claim).map(|(pod, _)| pod.clone()))
    }
}

//! The cluster, as the user's kubeconfig reaches it.

use std::{collections::BTreeMap, fmt::Debug, time::Duration};

use forgeyard_crds::conditions::Condition;
use forgeyard_domain::step::TRUST_CONFIG_MAP;
use forgeyard_sources::each_listed;
use futures::{StreamExt, stream::BoxStream};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{
    NamespaceResourceScope,
    api::{authentication::v1::SelfSubjectReview, core::v1::ConfigMap},
};
use kube::{Api, Client, Config, Resource, ResourceExt, api::PostParams, config::KubeConfigOptions};
use kube_runtime::{WatchStreamExt, watcher};
use serde::{Serialize, de::DeserializeOwned};
use tokio::time::Instant;

use crate::ClientError;

/// How long past an object's own deadline the operator is given to end it.
const PATIENCE: SignedDuration = SignedDuration::from_secs(30);

/// Where a cluster and its installation are.
#[derive(Clone)]
pub struct Location {
    /// Of the kubeconfig, if not its current one.
    pub context: Option<String>,
    pub namespace: Option<String>,
    pub install_namespace: String,
    /// Without one, the broker is reached through the API server.
    pub broker_url: Option<String>,
    /// What the objects that are created get as their label created-by.
    pub program: &'static str,
}

#[derive(Clone)]
pub struct Cluster {
    pub client: Client,
    /// The location's, or else the context's.
    pub namespace: String,
    pub install_namespace: String,
    pub(crate) broker_url: Option<String>,
    program: &'static str,
}

impl Location {
    pub async fn config(&self) -> Result<Config, ClientError> {
        let config = match &self.context {
            Some(context) => {
                let options = KubeConfigOptions { context: Some(context.clone()), ..KubeConfigOptions::default() };
                Config::from_kubeconfig(&options).await.map_err(|error| error.to_string())
            }
            None => Config::infer()
                .await
                .map_err(|_| "set KUBECONFIG, or check `kubectl config current-context`".to_owned()),
        };
        config.map_err(ClientError::NoCluster)
    }

    /// The API server says 503 of a broker that has no pod, and retries would keep that from one who waits.
    pub async fn config_without_retries(&self) -> Result<Config, ClientError> {
        let mut config = self.config().await?;
        config.default_retry = false;
        Ok(config)
    }

    pub async fn connect(&self) -> Result<Cluster, ClientError> {
        self.connect_with(self.config().await?)
    }

    pub fn connect_with(&self, config: Config) -> Result<Cluster, ClientError> {
        Ok(Cluster {
            namespace: self.namespace.clone().unwrap_or_else(|| config.default_namespace.clone()),
            client: Client::try_from(config)?,
            install_namespace: self.install_namespace.clone(),
            broker_url: self.broker_url.clone(),
            program: self.program,
        })
    }
}

impl Cluster {
    pub fn within(&self, namespace: &str) -> Result<Self, ClientError> {
        let invalid = |why| ClientError::Usage(format!("that is no namespace's name: {why}"));
        Ok(Self { namespace: namespace_name(namespace).map_err(invalid)?, ..self.clone() })
    }

    /// The caller's name, as the API server knows it.
    pub async fn user(&self) -> Result<String, ClientError> {
        let reviews = Api::all(self.client.clone());
        let review = reviews.create(&PostParams::default(), &SelfSubjectReview::default()).await?;
        Ok(review.status.and_then(|status| status.user_info?.username).unwrap_or_default())
    }

    /// An object with no name gets one that begins with `prefix`.
    pub async fn create<K>(&self, mut object: K, prefix: String) -> Result<K, ClientError>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + Serialize + DeserializeOwned + Debug,
    {
        if object.meta_mut().name.take_if(|name| name.is_empty()).is_some() {
            object.meta_mut().generate_name = Some(prefix);
        }
        object.labels_mut().insert("ai.forgeyard.dev/created-by".to_owned(), self.program.to_owned());
        Ok(self.api().create(&PostParams::default(), &object).await?)
    }

    pub fn api<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    /// A page at a time, in this namespace or in all.
    pub async fn each<K>(&self, everywhere: bool, visit: impl FnMut(K)) -> Result<(), ClientError>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + DeserializeOwned + Debug,
    {
        let api = if everywhere { Api::all(self.client.clone()) } else { self.api() };
        Ok(each_listed(&api, 200, visit).await?)
    }

    /// What the broker has published. It is there in every installation.
    pub async fn trust(&self) -> Result<BTreeMap<String, String>, ClientError> {
        let namespace = &self.install_namespace;
        let found = Api::<ConfigMap>::namespaced(self.client.clone(), namespace).get_opt(TRUST_CONFIG_MAP).await?;
        let absent = || {
            ClientError::Usage(format!(
                "Forgeyard AI is not installed in namespace {namespace}. Pass --install-namespace"
            ))
        };
        Ok(found.ok_or_else(absent)?.data.unwrap_or_default())
    }

    /// Each later state of an object. Its deletion is an error, and so is another object under its name.
    pub fn changes<K: Watched>(&self, object: &K) -> BoxStream<'static, Result<K, ClientError>> {
        let (api, name, uid) = (self.api::<K>(), object.name_any(), object.uid());
        let changes = watcher::watch_object(api.clone(), &name).default_backoff().then(move |change| {
            let (api, name, uid) = (api.clone(), name.clone(), uid.clone());
            async move {
                match change {
                    Ok(Some(changed)) if changed.uid() == uid => Ok(changed),
                    Ok(_) => Err(ClientError::Deleted(format!("{} {name}", K::kind(&())))),
                    // The watch tries again by itself. A read shows whether the trouble is one that will not pass.
                    Err(_) => Ok(api.get(&name).await?),
                }
            }
        });
        changes.boxed()
    }

    /// The object as it is once `holds`, or else when `wait` is up.
    pub async fn until<K: Watched>(
        &self,
        mut object: K,
        holds: impl Fn(&K) -> bool,
        wait: Duration,
    ) -> Result<K, ClientError> {
        let (mut changes, end) = (self.changes(&object), Instant::now() + wait);
        while !holds(&object) && !wait.is_zero() {
            let Ok(Some(changed)) = tokio::time::timeout_at(end, changes.next()).await else { break };
            object = changed?;
        }
        Ok(object)
    }

    /// Waits until an object's Succeeded condition is True or False, and meanwhile tells `say` its message.
    pub async fn follow<K: Watched>(
        &self,
        mut object: K,
        succeeded: fn(&K) -> Option<&Condition>,
        deadline: Timestamp,
        mut say: impl FnMut(&str),
    ) -> Result<K, ClientError> {
        let mut changes = self.changes(&object);
        while !succeeded(&object).is_some_and(Condition::is_settled) {
            say(succeeded(&object).map_or("Waiting for the operator.", |condition| &condition.message));
            let left = (deadline + PATIENCE).duration_since(Timestamp::now()).max(PATIENCE).unsigned_abs();
            let Ok(Some(changed)) = tokio::time::timeout(left, changes.next()).await else {
                return Err(ClientError::Stuck(format!("{} {}", K::kind(&()), object.name_any())));
            };
            object = changed?;
        }
        Ok(object)
    }
}

/// The bounds that a watch needs.
pub trait Watched:
    Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static
{
}

impl<K> Watched for K where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static
{
}

fn is_label(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

pub fn namespace_name(text: &str) -> Result<String, &'static str> {
    let is_name = text.len() <= 63 && is_label(text);
    is_name.then(|| text.to_owned()).ok_or("expected at most 63 lower-case letters, digits and hyphens")
}

pub fn object_name(text: &str) -> Result<String, &'static str> {
    let is_name = text.len() <= 253 && text.split('.').all(is_label);
    is_name.then(|| text.to_owned()).ok_or("expected a name of lower-case letters, digits, hyphens and dots")
}

/// For `generateName`, which takes at most 58 characters.
pub fn name_prefix(verb: &str, subject: &str) -> String {
    let subject: String = subject.chars().filter(|c| matches!(c, 'a'..='z' | '0'..='9' | '-')).take(40).collect();
    format!("{verb}-{subject}-")
}

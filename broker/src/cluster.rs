//! What the broker reads as itself: our own resources, and namespaces.

use std::{fmt::Debug, sync::Arc};

use forgeyard_crds::{AiAgentRun, AiEvaluation, AiPolicy, AiProvider, AiTask, Policies, Redaction};
use forgeyard_domain::{
    audit::Chain,
    reason::{Problem, Reason},
    step::RunKind,
};
use forgeyard_evidence::{RedactionRules, Redactor};
use forgeyard_sources::each_listed;
use k8s_openapi::{NamespaceResourceScope, api::core::v1::Namespace};
use kube::{Api, Resource, ResourceExt, api::ListParams};
use serde::de::DeserializeOwned;

use crate::{Broker, error::BrokerError, reads::Reads};

/// What every step reads.
#[derive(Default)]
pub(crate) struct SharedReads {
    namespaces: Reads<Namespace>,
    policies: Reads<Vec<AiPolicy>>,
    providers: Reads<Option<AiProvider>>,
    evaluations: Reads<Vec<Arc<AiEvaluation>>>,
}

/// A namespace and the policies that may apply to it, as they were just now.
pub(crate) struct Tenant {
    pub(crate) namespace: Namespace,
    pub(crate) chain: Chain,
    install_namespace: String,
    policies: Vec<AiPolicy>,
}

impl Tenant {
    pub(crate) fn policies(&self) -> Policies<'_> {
        Policies::of(&self.policies, &self.install_namespace, &self.chain.namespace, self.namespace.labels())
    }

    pub(crate) fn is_install_namespace(&self) -> bool {
        self.chain.namespace == self.install_namespace
    }

    /// `known` are secrets to mask whatever they look like.
    pub(crate) fn redactor(&self, known: Vec<String>) -> Result<Redactor, Problem> {
        let Redaction { patterns, allow, emails } = self.policies().redaction();
        Redactor::new(&RedactionRules { patterns, allow, emails, known }).map_err(|_| {
            // An admin's pattern is not the tenant's to read.
            Reason::InvalidPolicy
                .because("An AiPolicy that applies has a wrong redaction pattern. Its status says which.")
        })
    }
}

pub(crate) fn chain_of(namespace: &Namespace) -> Chain {
    Chain { namespace: namespace.name_any(), uid: namespace.uid().unwrap_or_default() }
}

impl Broker {
    /// A policy that cannot be read is an error, since it might have forbidden something.
    pub(crate) async fn tenant(&self, name: &str) -> kube::Result<Tenant> {
        let namespaces = Api::all(self.client.clone());
        let namespace = self.reads.namespaces.fresh(name, namespaces.get(name));
        let own = async { if name == self.namespace { Ok(Vec::new()) } else { self.policies(name).await } };
        let (namespace, admins, own) = tokio::try_join!(namespace, self.policies(&self.namespace), own)?;
        let (chain, policies) = (chain_of(&namespace), admins.into_iter().chain(own).collect());
        Ok(Tenant { namespace, chain, install_namespace: self.namespace.clone(), policies })
    }

    async fn policies(&self, namespace: &str) -> kube::Result<Vec<AiPolicy>> {
        let api = Api::namespaced(self.client.clone(), namespace);
        self.reads.policies.fresh(namespace, async { Ok(api.list(&ListParams::default()).await?.items) }).await
    }

    pub(crate) async fn provider(&self, name: &str) -> kube::Result<Option<AiProvider>> {
        self.reads.providers.fresh(name, Api::all(self.client.clone()).get_opt(name)).await
    }

    /// The admins' own, which alone count at the gate.
    pub(crate) async fn evaluations(&self) -> kube::Result<Vec<Arc<AiEvaluation>>> {
        let api = Api::namespaced(self.client.clone(), &self.namespace);
        let read = async { Ok(api.list(&ListParams::default()).await?.into_iter().map(Arc::new).collect()) };
        self.reads.evaluations.fresh(&self.namespace, read).await
    }

    /// `None` if there is no such namespace.
    pub(crate) async fn chain(&self, namespace: &str) -> kube::Result<Option<Chain>> {
        Ok(Api::all(self.client.clone()).get_opt(namespace).await?.as_ref().map(chain_of))
    }

    /// A run comes as the task that stands for the whole of it.
    pub(crate) async fn task(&self, kind: RunKind, namespace: &str, name: &str) -> Result<AiTask, BrokerError> {
        let client = self.client.clone();
        let task = match kind {
            RunKind::AiTask => Api::namespaced(client, namespace).get_opt(name).await?,
            RunKind::AiAgentRun => {
                Api::namespaced(client, namespace).get_opt(name).await?.as_ref().map(AiAgentRun::as_task)
            }
            RunKind::AiEvaluation => {
                Api::namespaced(client, namespace).get_opt(name).await?.as_ref().map(AiEvaluation::as_task)
            }
        };
        task.ok_or_else(|| BrokerError::NotFound(format!("there is no {kind} {name} in namespace {namespace}")))
    }

    /// A page at a time, so that history costs no memory.
    pub(crate) async fn each<K>(&self, namespace: Option<&str>, visit: impl FnMut(K)) -> kube::Result<()>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + DeserializeOwned + Debug,
    {
        let client = self.client.clone();
        let tasks = namespace.map_or_else(|| Api::all(client.clone()), |name| Api::namespaced(client.clone(), name));
        each_listed(&tasks, 100, visit).await
    }
}

//! What the broker reads as itself: our own resources, and namespaces.

use forgeyard_crds::{AiPolicy, AiTask, Policies};
use forgeyard_domain::audit::Chain;
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, ResourceExt, api::ListParams};

use crate::{Broker, error::BrokerError};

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
}

pub(crate) fn chain_of(namespace: &Namespace) -> Chain {
    Chain { namespace: namespace.name_any(), uid: namespace.uid().unwrap_or_default() }
}

impl Broker {
    /// A policy that cannot be read is an error, since it might have forbidden something.
    pub(crate) async fn tenant(&self, name: &str) -> kube::Result<Tenant> {
        let namespaces = Api::all(self.client.clone());
        let list = async |namespace| Api::namespaced(self.client.clone(), namespace).list(&ListParams::default()).await;
        let (namespace, admins, own) = tokio::try_join!(namespaces.get(name), list(&self.namespace), list(name))?;
        let (chain, policies) = (chain_of(&namespace), [admins.items, own.items].concat());
        Ok(Tenant { namespace, chain, install_namespace: self.namespace.clone(), policies })
    }

    /// `None` if there is no such namespace.
    pub(crate) async fn chain(&self, namespace: &str) -> kube::Result<Option<Chain>> {
        Ok(Api::all(self.client.clone()).get_opt(namespace).await?.as_ref().map(chain_of))
    }

    pub(crate) async fn task(&self, namespace: &str, name: &str) -> Result<AiTask, BrokerError> {
        let task = Api::namespaced(self.client.clone(), namespace).get_opt(name).await?;
        task.ok_or_else(|| BrokerError::NotFound(format!("there is no AiTask {name} in namespace {namespace}")))
    }

    /// A page at a time, so that history costs no memory.
    pub(crate) async fn each_task(&self, namespace: Option<&str>, mut visit: impl FnMut(AiTask)) -> kube::Result<()> {
        let client = self.client.clone();
        let tasks = namespace.map_or_else(|| Api::all(client.clone()), |name| Api::namespaced(client.clone(), name));
        let mut page = ListParams::default().limit(100);
        loop {
            let listed = tasks.list(&page).await?;
            listed.items.into_iter().for_each(&mut visit);
            page.continue_token = listed.metadata.continue_.filter(|token| !token.is_empty());
            if page.continue_token.is_none() {
                return Ok(());
            }
        }
    }
}

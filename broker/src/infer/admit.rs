//! Whether a provider may be asked. The operator has decided that too, and the broker does not take its word.

use forgeyard_crds::AiProvider;
use forgeyard_domain::step::{Context, RunKind};
use jiff::Timestamp;
use kube::ResourceExt;

use crate::{
    Broker,
    cluster::Tenant,
    step::{Step, StepError},
};

/// The provider, as it is now, if it may be given the evidence.
pub(crate) async fn admitted(
    broker: &Broker,
    step: &Step,
    tenant: &Tenant,
    name: &str,
    context: &Context,
) -> Result<AiProvider, StepError> {
    let provider = broker.provider(name).await?.ok_or_else(|| AiProvider::not_found(name))?;
    match step.kind == RunKind::AiEvaluation && tenant.is_install_namespace() {
        true => provider.takes(&context.data_classes)?,
        false => provider.admits(tenant.namespace.labels(), &context.data_classes)?,
    }
    tenant.policies().admit_provider(&provider, &context.data_classes)?;
    gate(broker, step, tenant, &provider, provider.reported_version()).await?;
    Ok(provider)
}

/// Whether that version of its model has passed, where it has to.
pub(super) async fn gate(
    broker: &Broker,
    step: &Step,
    tenant: &Tenant,
    provider: &AiProvider,
    version: Option<&str>,
) -> Result<(), StepError> {
    if !step.task.spec.is_gated(step.kind) || !tenant.policies().has_gate() || provider.spec.rules.is_some() {
        return Ok(());
    }
    let evaluations = broker.evaluations().await?;
    Ok(tenant.policies().admit_model(provider, version, &evaluations, Timestamp::now())?)
}

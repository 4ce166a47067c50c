//! Step 0: read the evidence as the tenant, redact and rank it, and store the bundle.

use std::time::Duration;

use forgeyard_crds::{AiTaskSpec, ObjectKind};
use forgeyard_domain::{
    reason::Reason,
    routing::DataClass,
    step::{Context, StepResult},
};
use forgeyard_evidence::Bundle;
use forgeyard_sources::{Cluster, Gathered, SourceError};
use jiff::Timestamp;
use kube::ResourceExt;

use crate::{
    Broker,
    step::{Step, StepError},
};

/// A kubelet that hangs must not keep other tenants from gathering.
const READ_WITHIN: Duration = Duration::from_secs(60);

#[tracing::instrument(name = "ai.context", skip_all)]
pub(crate) async fn run(broker: &Broker, step: &Step) -> Result<StepResult, StepError> {
    let tenant_uid = step.tenant.uid().unwrap_or_default();
    let _turn = broker.gathering.acquire().await;
    let reading =
        async { read(&broker.tenants.cluster_as(&step.tenant.name_any(), &tenant_uid).await?, &step.task.spec).await };
    let reading = step.cancel.run_until_cancelled(tokio::time::timeout(READ_WITHIN, reading));
    let Gathered { inputs, missing } = match reading.await.ok_or(StepError::NotCurrent)? {
        Ok(Ok(gathered)) => gathered,
        Ok(Err(SourceError::NotYet(message))) => return Ok(StepResult::NotYet { message }),
        Ok(Err(SourceError::Final(problem))) => return Err(problem.into()),
        Ok(Err(SourceError::Api(error))) => {
            broker.tenants.forget(&tenant_uid);
            return Err(error.into());
        }
        Err(_) => return Err(Reason::EvidenceUnavailable.because("Reading the evidence took over a minute.").into()),
    };
    let bundle = tokio::task::spawn_blocking(|| Bundle::build(inputs)).await.map_err(|_| StepError::Crashed)?;
    if bundle.chunks.is_empty() {
        let why = missing.first().map_or("The evidence is empty.", |missing| &missing.reason);
        return Err(Reason::EvidenceUnavailable.because(format!("There is nothing to explain from. {why}")).into());
    }
    Ok(StepResult::Gathered(Context {
        bundle: step.run.put(serde_json::json!(bundle).to_string().into()).await?,
        data_classes: vec![DataClass::Internal],
        redactions: bundle.redactions,
        lines_shown: None,
        lines_total: bundle.lines_total,
        missing,
    }))
}

async fn read(cluster: &Cluster, spec: &AiTaskSpec) -> Result<Gathered, SourceError> {
    let mut gathered = match &spec.subject.object {
        Some(object) => match object.kind {
            ObjectKind::Job => cluster.job(&object.name, object.uid.as_deref(), Timestamp::now()).await?,
            ObjectKind::Pod => cluster.pod(&object.name, object.uid.as_deref(), Timestamp::now()).await?,
        },
        None => Gathered::default(),
    };
    for evidence in &spec.evidence {
        let (name, key) = (&evidence.config_map.name, &evidence.config_map.key);
        match cluster.config_map(name, key).await {
            Ok(input) => gathered.inputs.push(input),
            Err(SourceError::Final(problem)) if evidence.optional => {
                gathered.lacks(format!("configmap/{name}/{key}"), &problem.message);
            }
            Err(error) => return Err(error),
        }
    }
    Ok(gathered)
}

//! The sandbox's Jobs. They are made as an account that an admission policy confines, should anything here be wrong.

use forgeyard_domain::{agent::Proposal, audit::Event, reason::Reason};
use forgeyard_sources::Cluster;
use k8s_openapi::api::batch::v1::Job;
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, PostParams},
};
use serde_json::{Map, Value, json};

use super::{Call, tools::refused};
use crate::{step::StepError, store::StoreError, tenants::SANDBOX};

/// The tenant's NetworkPolicy and the admission policy both go by it.
const LABEL: &str = "ai.forgeyard.dev/sandbox";
const POLICY: &str = "forgeyard-ai-sandbox";
const NOTE: &str = "job-";

pub(super) enum State {
    /// Which of them, counted from 1.
    Running(i32),
    /// Each Job's name, and whether it passed, unless it is gone.
    Ended(Vec<(String, Option<bool>)>),
}

/// The names of the Jobs that the run has set out to create.
pub(super) async fn started(call: &Call<'_>) -> Result<Vec<String>, StoreError> {
    call.stored().notes(NOTE).await
}

/// Starts the next Job if the last has ended. A Job is noted before it is created, so it is never created twice.
pub(super) async fn advance(
    call: &Call<'_>,
    reader: &Cluster,
    proposal: &Proposal,
    user: Option<String>,
) -> Result<State, StepError> {
    let (started, mut ended) = (started(call).await?, Vec::new());
    for number in 1..=proposal.jobs {
        let name = format!("sandbox-{:.8}-{}-{number}", call.run.uid().unwrap_or_default(), call.number);
        if !started.contains(&name) {
            start(call, &name, proposal, user).await?;
            return Ok(State::Running(number));
        }
        let passed = match reader.subject::<Job>(&name, None).await.map_err(refused) {
            Ok(job) if forgeyard_sources::passed(&job).is_none() => return Ok(State::Running(number)),
            Ok(job) => forgeyard_sources::passed(&job),
            Err(StepError::Final(problem)) if problem.reason == Reason::SubjectNotFound => None,
            Err(error) => return Err(error),
        };
        ended.push((name, passed));
    }
    Ok(State::Ended(ended))
}

async fn start(call: &Call<'_>, name: &str, proposal: &Proposal, user: Option<String>) -> Result<(), StepError> {
    let (jobs, mut job) = (jobs(call).await?, job(call, name, proposal));
    let create = async |job: &Value, dry_run| match serde_json::from_value(job.clone()) {
        Ok(job) => match jobs.create(&PostParams { dry_run, field_manager: None }, &job).await {
            Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 409 | 422) => Ok(Some(status.message)),
            created => created.map(|_| None),
        },
        Err(error) => Err(kube::Error::SerdeError(error)),
    };
    let unavailable = |why: String| StepError::from(Reason::SandboxUnavailable.because(why));
    let with_token =
        |job: &mut Value, mount: bool| job["spec"]["template"]["spec"]["automountServiceAccountToken"] = mount.into();
    // The API server lets everything through if the policy is missing.
    with_token(&mut job, true);
    match create(&job, true).await? {
        Some(refusal) if refusal.contains(&format!("ValidatingAdmissionPolicy '{POLICY}'")) => {
            with_token(&mut job, false)
        }
        Some(refusal) => return Err(unavailable(format!("The API server refused the Job: {refusal}"))),
        None => return Err(unavailable(format!("The admission policy {POLICY} is not in force. Upgrade the chart."))),
    }
    let (run, creates) = (call.step.object(), format!("job/{name}"));
    let action = Event::Action { run, step: call.number, tool: proposal.tool, digest: proposal.digest, user, creates };
    call.broker.audit.record(&call.step.tenant.chain, action).await?;
    call.stored().note(&format!("{NOTE}{name}"), &()).await?;
    create(&job, false)
        .await?
        .map_or(Ok(()), |refusal| Err(unavailable(format!("The API server refused the Job: {refusal}"))))
}

/// If the tenant has taken the account's rights away, the Jobs end at their deadline, and go with the run.
pub(super) async fn remove(call: &Call<'_>) -> Result<(), StepError> {
    for name in started(call).await? {
        let jobs = match jobs(call).await {
            Err(StepError::Final(_)) => break,
            jobs => jobs?,
        };
        match jobs.delete(&name, &DeleteParams::background()).await {
            Err(kube::Error::Api(status)) if matches!(status.code, 401 | 403 | 404 | 422) => {}
            deleted => drop(deleted?),
        }
    }
    Ok(())
}

async fn jobs(call: &Call<'_>) -> Result<Api<Job>, StepError> {
    let Cluster { client, namespace } =
        call.broker.tenants.cluster_as(&call.step.tenant.chain, SANDBOX).await.map_err(refused)?;
    Ok(Api::namespaced(client, &namespace))
}

/// Always has limits, and never a device.
pub(super) fn resources(asked: Value) -> Value {
    let (mut requests, mut limits) = (Map::new(), Map::new());
    for (name, most) in [("cpu", "1"), ("memory", "1Gi"), ("ephemeral-storage", "1Gi")] {
        let [request, limit] = ["requests", "limits"].map(|part| match &asked[part][name] {
            Value::Number(amount) => Some(amount.to_string()),
            other => other.as_str().map(str::to_owned),
        });
        limits.insert(name.to_owned(), json!(limit.as_ref().or(request.as_ref()).map_or(most, String::as_str)));
        // Kubernetes would make a missing request the limit.
        requests
            .extend(request.or(limit.is_none().then(|| "0".to_owned())).map(|amount| (name.to_owned(), amount.into())));
    }
    json!({"requests": requests, "limits": limits})
}

fn job(call: &Call, name: &str, proposal: &Proposal) -> Value {
    let (sandbox, labels) = (call.run.spec.sandbox.clone().unwrap_or_default(), json!({LABEL: "true"}));
    let container = json!({
        "name": "main",
        "image": proposal.image,
        "command": proposal.command,
        "args": proposal.args,
        "env": [{"name": "HOME", "value": "/tmp"}],
        "resources": serde_json::from_str::<Value>(&proposal.resources).unwrap_or_default(),
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
    });
    let pod = json!({
        "restartPolicy": "Never",
        "serviceAccountName": SANDBOX,
        "automountServiceAccountToken": false,
        "enableServiceLinks": false,
        "terminationGracePeriodSeconds": 1,
        "nodeSelector": sandbox.node_selector,
        "tolerations": sandbox.tolerations,
        "runtimeClassName": sandbox.runtime_class_name,
        "securityContext": {"runAsNonRoot": true, "runAsUser": 65532, "runAsGroup": 65532, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
        "volumes": [{"name": "tmp", "emptyDir": {}}],
    });
    json!({
        "metadata": {"name": name, "labels": labels, "ownerReferences": [call.run.owner_ref(&())]},
        "spec": {"backoffLimit": 0, "activeDeadlineSeconds": proposal.timeout_seconds, "template": {"metadata": {"labels": labels}, "spec": pod}},
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sandbox_always_has_limits_and_never_a_gpu() {
        let given = resources(json!({"requests": {"cpu": 4}, "limits": {"memory": "24Mi", "nvidia.com/gpu": 1}}));
        let limits = json!({"cpu": "4", "memory": "24Mi", "ephemeral-storage": "1Gi"});
        assert_eq!(given, json!({"requests": {"cpu": "4", "ephemeral-storage": "0"}, "limits": limits}));
    }
}

//! What goes into a task and comes out of it without passing through its spec or status.

use std::time::Duration;

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::{Path, Query},
};
use forgeyard_crds::AiTask;
use forgeyard_domain::{
    audit::{Chain, Event},
    reader::{MAX_UPLOAD_BYTES, Permission, Reading, TaskQuery, UploadQuery, Uploaded},
    recommendation::Recommendation,
    step::{CONCLUDE_STEP, RunKind, StepResult},
    text::one_line,
};
use kube::ResourceExt;

use super::{Reader, check_name};
use crate::{error::BrokerError, freshness, uploads::Upload};

const UPLOAD_WITHIN: Duration = Duration::from_secs(120);

pub(super) async fn read(
    reader: Reader,
    Path((namespace, name)): Path<(String, String)>,
    Query(TaskQuery { kind }): Query<TaskQuery>,
) -> Result<Json<Reading>, BrokerError> {
    reader.require(Permission::ReadRecords, Some(&namespace)).await?;
    check_name(&name)?;
    let (task, tenant) = (reader.broker.task(kind, &namespace, &name).await?, reader.broker.tenant(&namespace).await?);
    let freshness = freshness::of(&reader.broker, &tenant, &task).await?;
    Ok(Json(match withheld(&reader, &tenant.chain, kind, &task).await {
        Ok(recommendation) => Reading { freshness, recommendation, refusal: None },
        Err(BrokerError::Forbidden(why) | BrokerError::NotFound(why)) => {
            Reading { freshness, recommendation: None, refusal: Some(why) }
        }
        Err(error) => return Err(error),
    }))
}

async fn withheld(
    reader: &Reader,
    chain: &Chain,
    kind: RunKind,
    task: &AiTask,
) -> Result<Option<Recommendation>, BrokerError> {
    let (Some(status), Some(context), Some(Recommendation { withheld: Some(true), .. })) =
        (&task.status, task.context(), task.recommendation())
    else {
        return Ok(None);
    };
    reader.require(Permission::to_read(&context.data_classes), Some(&chain.namespace)).await?;
    let step = if kind == RunKind::AiTask { status.attempts.len() } else { CONCLUDE_STEP };
    let run = reader.broker.store.run(&chain.uid, &task.uid().unwrap_or_default());
    let Some(StepResult::Answered { recommendation, .. }) = run.record(step).await?.and_then(|it| it.result) else {
        return Err(BrokerError::NotFound("the broker's store no longer has it".to_owned()));
    };
    let what = kind.slash(&task.name_any());
    let read = Event::Read { caller: reader.user.caller(), what, data_classes: context.data_classes.clone() };
    reader.broker.audit.record(chain, read).await?;
    Ok(Some(*recommendation))
}

pub(super) async fn upload(
    reader: Reader,
    Path(namespace): Path<String>,
    Query(query): Query<UploadQuery>,
    body: Body,
) -> Result<Json<Uploaded>, BrokerError> {
    reader.require(Permission::Upload, Some(&namespace)).await?;
    let absent = || BrokerError::NotFound(format!("there is no namespace {namespace}"));
    let tenant_uid = reader.broker.chain(&namespace).await?.ok_or_else(absent)?.uid;
    let _turn = reader.broker.uploading.turn(&tenant_uid).await;
    let bytes = tokio::time::timeout(UPLOAD_WITHIN, to_bytes(body, MAX_UPLOAD_BYTES)).await.ok().and_then(Result::ok);
    let bytes =
        bytes.ok_or_else(|| BrokerError::BadRequest("an upload must be within 32 MiB and 2 minutes".to_owned()))?;
    let upload = Upload { tenant_uid: tenant_uid.clone(), name: one_line(&query.name, 240), class: query.class, bytes };
    Ok(Json(Uploaded { id: reader.broker.uploads.add(upload)? }))
}

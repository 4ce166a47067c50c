//! The audit log, usage, and purging.

use std::ops::ControlFlow;

use axum::{
    Json,
    extract::{Path, Query},
};
use forgeyard_domain::{
    audit::{Chain, Event},
    digest::Digest,
    reader::{
        AuditPage, AuditQuery, Chains, Dimension, Permission, PurgeRequest, Purged, Scope, UsageQuery, UsageReport,
        Verified, VerifyQuery,
    },
};

use super::Reader;
use crate::{error::BrokerError, store::Store};

type Reply<T> = Result<Json<T>, BrokerError>;

pub(super) async fn chains(reader: Reader, Query(Scope { namespace }): Query<Scope>) -> Reply<Chains> {
    let (namespace, broker) = (namespace.as_deref(), &reader.broker);
    reader.require(Permission::ReadRecords, namespace).await?;
    let chains = reader.readable(broker.audit.chains(namespace).await?, namespace).await?;
    Ok(Json(Chains { chains, temporary: broker.store.is_temporary }))
}

pub(super) async fn page(
    reader: Reader,
    Path(chain): Path<Chain>,
    Query(query): Query<AuditQuery>,
) -> Reply<AuditPage> {
    reader.require_for(Permission::ReadRecords, &chain).await?;
    Ok(Json(reader.broker.audit.page(&chain, &query).await?))
}

pub(super) async fn verify(
    reader: Reader,
    Path(chain): Path<Chain>,
    Query(query): Query<VerifyQuery>,
) -> Reply<Verified> {
    reader.require_for(Permission::ReadRecords, &chain).await?;
    let mut found = reader.broker.audit.journal.verify(&chain, query.anchor).await?;
    let in_ledger = reader.broker.ledger.journal.verify(&chain, None).await?.fault;
    found.fault = found.fault.or(in_ledger.map(|fault| format!("In the ledger: {fault}")));
    Ok(Json(found))
}

pub(super) async fn body(
    reader: Reader,
    Path((namespace, uid, sequence)): Path<(String, String, u64)>,
) -> Result<Vec<u8>, BrokerError> {
    let (chain, broker, mut found) = (Chain { namespace, uid }, &reader.broker, None);
    reader.require_for(Permission::ReadRecords, &chain).await?;
    let first = |record| {
        found = Some(record);
        ControlFlow::Break(())
    };
    broker.audit.find(&chain, sequence, first).await?;
    let found = found.filter(|record| record.sequence == sequence).map(|record| (record.id, record.entry));
    let Some((id, Event::Egress { body, data_classes, .. })) = found else {
        return Err(BrokerError::NotFound("only an Egress record has a body".to_owned()));
    };
    reader.require_for(Permission::to_read(&data_classes), &chain).await?;
    let bytes = match broker.store.get(&Store::request(&chain.uid, body)).await? {
        Some(bytes) if Digest::of(&bytes) == body => bytes,
        Some(_) => {
            return Err(BrokerError::NotFound(
                "the stored body has been changed: it does not match the record's digest".to_owned(),
            ));
        }
        None => return Err(BrokerError::NotFound("the body is past retention.requests, or was purged".to_owned())),
    };
    broker
        .audit
        .record(&chain, Event::Read { caller: reader.user.caller(), what: format!("body/{id}"), data_classes })
        .await?;
    Ok(bytes)
}

pub(super) async fn usage(reader: Reader, Query(query): Query<UsageQuery>) -> Reply<UsageReport> {
    let (namespace, broker) = (query.namespace.as_deref(), &reader.broker);
    reader.require(Permission::ReadRecords, namespace).await?;
    let by = query.by.split(',').take(16).map(Dimension::parse).collect::<Result<Vec<_>, _>>();
    let by = by.map_err(|error| BrokerError::BadRequest(error.to_string()))?;
    let chains = reader.readable(broker.ledger.journal.chains(namespace).await?, namespace).await?;
    let rows = broker.ledger.report(&chains, query.month, &by).await?;
    Ok(Json(UsageReport { rows, temporary: broker.store.is_temporary }))
}

/// The right is cluster-wide even for one namespace: a tenant could otherwise remove the bodies that it sent.
pub(super) async fn purge(
    reader: Reader,
    Query(scope): Query<Scope>,
    Json(request): Json<PurgeRequest>,
) -> Reply<Purged> {
    reader.require(Permission::Purge, None).await?;
    scope.namespace.as_deref().map(super::check_name).transpose()?;
    Ok(Json(crate::purge::run(&reader.broker, reader.user.caller(), scope.namespace.as_deref(), &request).await?))
}

//! Reading what a mock server was sent as a collector does: OTLP over HTTP, in protobuf.

use std::collections::BTreeMap;

use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest,
    common::v1::{KeyValue, any_value},
    trace::v1::status::StatusCode,
};
use prost::Message;
use serde_json::{Value, json};

use super::*;

#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) service: String,
    pub(crate) name: String,
    pub(crate) trace: String,
    pub(crate) id: String,
    pub(crate) parent: String,
    pub(crate) attributes: Value,
    pub(crate) has_failed: bool,
    /// In nanoseconds.
    pub(crate) times: std::ops::Range<u64>,
}

/// The spans of one object, by their ids.
#[derive(Debug)]
pub(crate) struct Trace(pub(crate) BTreeMap<String, Span>);

pub(crate) trait Collector {
    fn spans(&self) -> Vec<Span>;

    /// The trace whose id is the object's uid, once it has each of these [paths](Trace::path).
    fn trace_with(&self, object: &Value, paths: &[&str]) -> Trace;
}

impl Collector for MockServer {
    fn spans(&self) -> Vec<Span> {
        let requests = self.requests().into_iter().map(|(headers, body)| {
            assert_eq!(headers["content-type"], "application/x-protobuf");
            ExportTraceServiceRequest::decode(body).unwrap()
        });
        let by_service = requests.flat_map(|request| request.resource_spans).flat_map(|spans| {
            let service = text(&attributes(spans.resource.unwrap().attributes)["service.name"]).to_owned();
            spans.scope_spans.into_iter().flat_map(|scope| scope.spans).map(move |span| Span {
                service: service.clone(),
                name: span.name,
                trace: hex::encode(span.trace_id),
                id: hex::encode(span.span_id),
                parent: hex::encode(span.parent_span_id),
                attributes: attributes(span.attributes),
                has_failed: span.status.is_some_and(|status| status.code() == StatusCode::Error),
                times: span.start_time_unix_nano..span.end_time_unix_nano,
            })
        });
        by_service.collect()
    }

    #[track_caller]
    fn trace_with(&self, object: &Value, paths: &[&str]) -> Trace {
        let id = text(&object["metadata"]["uid"]).replace('-', "");
        until(
            || Trace(self.spans().into_iter().filter(|span| span.trace == id).map(|it| (it.id.clone(), it)).collect()),
            |trace| paths.iter().all(|path| !trace.at(path).is_empty()),
        )
    }
}

impl Trace {
    /// The names from the root down, such as `ai.task ai.call`. A parent that has not arrived is `?`.
    fn path(&self, span: &Span) -> String {
        match self.0.get(&span.parent) {
            Some(parent) => format!("{} {}", self.path(parent), span.name),
            None if span.parent.is_empty() => span.name.clone(),
            None => format!("? {}", span.name),
        }
    }

    /// Earliest first.
    pub(crate) fn at(&self, path: &str) -> Vec<&Span> {
        let mut spans: Vec<_> = self.0.values().filter(|span| self.path(span) == path).collect();
        spans.sort_by_key(|span| span.times.start);
        spans
    }
}

fn attributes(pairs: Vec<KeyValue>) -> Value {
    let plain = |pair: KeyValue| match pair.value.unwrap().value.unwrap() {
        any_value::Value::StringValue(text) => (pair.key, json!(text)),
        any_value::Value::IntValue(number) => (pair.key, json!(number)),
        any_value::Value::DoubleValue(number) => (pair.key, json!(number)),
        any_value::Value::BoolValue(truth) => (pair.key, json!(truth)),
        other => panic!("{other:?}"),
    };
    pairs.into_iter().map(plain).collect()
}

//! Inference pods: what one looks like, and what its status means.

mod build;
mod image;
mod state;

use forgeyard_domain::pod::CLAIM_ANNOTATION;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

pub(crate) use self::{
    build::{Settings, Template},
    state::{PodState, exited_well, has_weights, lacks_what_is_held, state, unschedulable},
};

/// Label: how far the pod has come. The chart's NetworkPolicy allows egress only while it is [`DOWNLOADING`].
pub(crate) const STAGE_LABEL: &str = "ai.forgeyard.dev/stage";
pub(crate) const DOWNLOADING: &str = "downloading";
pub(crate) const LOADING: &str = "loading";
/// Only now may a task use the pod, so no pod that has seen evidence has egress.
pub(crate) const SERVING: &str = "serving";
/// Annotation: a digest of the [`Template`] that the pod was made from.
pub(crate) const TEMPLATE_ANNOTATION: &str = "ai.forgeyard.dev/template";
/// Annotation: when the pod's last claim ended.
pub(crate) const IDLE_SINCE_ANNOTATION: &str = "ai.forgeyard.dev/idle-since";

const WEIGHTS: &str = "weights";
const ENGINE: &str = "engine";
const RUNTIME: &str = "runtime";

pub(crate) fn claim_of(pod: &Pod) -> Option<&str> {
    pod.annotations().get(CLAIM_ANNOTATION).map(String::as_str)
}

pub(crate) fn label<'a>(pod: &'a Pod, key: &str) -> &'a str {
    pod.labels().get(key).map_or("", String::as_str)
}

pub(crate) fn is_serving(pod: &Pod) -> bool {
    label(pod, STAGE_LABEL) == SERVING
}

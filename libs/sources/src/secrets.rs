//! The values of the Secrets that a pod uses, so that they can be masked whatever they look like.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::{
    authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec},
    core::v1::{Pod, Secret},
};
use kube::{Api, ResourceExt, api::PostParams};

use crate::Cluster;

/// Shorter values are settings such as `true` or `5432`, and masking them would garble the log.
const LEAST_BYTES: usize = 6;
/// A larger value is a file, of which the usual rules find the keys.
const MOST_BYTES: usize = 16 << 10;
const MOST_BYTES_IN_ALL: usize = 256 << 10;
const MOST_SECRETS: usize = 64;

pub(crate) fn used_by(pod: &Pod) -> Vec<String> {
    let Some(spec) = &pod.spec else { return Vec::new() };
    let mut names = Vec::new();
    for volume in spec.volumes.iter().flatten() {
        names.extend(volume.secret.as_ref().and_then(|secret| secret.secret_name.clone()));
        let projected = volume.projected.iter().flat_map(|projected| projected.sources.iter().flatten());
        names.extend(projected.filter_map(|source| Some(source.secret.as_ref()?.name.clone())));
    }
    for container in spec.init_containers.iter().flatten().chain(&spec.containers) {
        let (each, whole) = (container.env.iter().flatten(), container.env_from.iter().flatten());
        names.extend(each.filter_map(|it| Some(it.value_from.as_ref()?.secret_key_ref.as_ref()?.name.clone())));
        names.extend(whole.filter_map(|it| Some(it.secret_ref.as_ref()?.name.clone())));
    }
    names
}

#[derive(Default)]
pub struct Secrets {
    pub values: Vec<String>,
    /// Each Secret that was read, as it then was.
    pub versions: BTreeSet<String>,
}

impl Cluster {
    /// Only of those that the tenant lets its account read.
    pub async fn secret_values(&self, names: BTreeSet<String>) -> kube::Result<Secrets> {
        let reads = stream::iter(names).take(MOST_SECRETS).map(|name| self.secret(name)).buffered(4);
        let mut found = Secrets::default();
        for secret in reads.try_collect::<Vec<_>>().await?.into_iter().flatten() {
            found.versions.insert(format!("{}@{}", secret.name_any(), secret.resource_version().unwrap_or_default()));
            let values =
                secret.data.unwrap_or_default().into_values().filter_map(|value| String::from_utf8(value.0).ok());
            found.values.extend(values.filter(|value| (LEAST_BYTES..=MOST_BYTES).contains(&value.trim().len())));
        }
        // If there are too many, a password matters more than a certificate.
        found.values.sort_by_key(String::len);
        let mut bytes = 0;
        found.values.retain(|value| {
            bytes += value.len();
            bytes <= MOST_BYTES_IN_ALL
        });
        Ok(found)
    }

    /// Asks before it reads, since a refused read of a Secret sets off alarms.
    async fn secret(&self, name: String) -> kube::Result<Option<Secret>> {
        let attributes = ResourceAttributes {
            namespace: Some(self.namespace.clone()),
            verb: Some("get".to_owned()),
            resource: Some("secrets".to_owned()),
            name: Some(name.clone()),
            ..ResourceAttributes::default()
        };
        let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), non_resource_attributes: None };
        let review = SelfSubjectAccessReview { spec, ..SelfSubjectAccessReview::default() };
        let review = Api::all(self.client.clone()).create(&PostParams::default(), &review).await?;
        if !review.status.is_some_and(|status| status.allowed) {
            return Ok(None);
        }
        self.api().get_opt(&name).await
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_is_found_however_a_pod_takes_it() {
        let spec = json!({
            "volumes": [
                {"name": "v", "secret": {"secretName": "a"}},
                {"name": "w", "projected": {"sources": [{"secret": {"name": "b"}}, {"configMap": {"name": "no"}}]}},
            ],
            "initContainers": [{"name": "i", "envFrom": [{"secretRef": {"name": "c"}}]}],
            "containers": [{"name": "m", "env": [{"name": "E", "valueFrom": {"secretKeyRef": {"name": "d", "key": "k"}}}]}],
        });
        assert_eq!(used_by(&serde_json::from_value(json!({"spec": spec})).unwrap()), ["a", "b", "c", "d"]);
    }
}

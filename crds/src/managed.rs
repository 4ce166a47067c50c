//! The part of an AiProvider that describes inference pods. It embeds no PodSpec.

use std::collections::BTreeMap;

use forgeyard_domain::pod::WeightsFile;
use jiff::SignedDuration;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Labels, NAME_PATTERN, Span, URL_PATTERN, selector::labels_schema};

const MAX_FILES: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Managed {
    /// The inference server. Its upstream image runs unchanged, bound to the pod's loopback.
    pub engine: Engine,
    /// Where the weights come from. Set exactly one source. LlamaCpp loads the first file listed; Vllm loads the directory.
    pub weights: Weights,
    /// A volume in the models namespace that keeps downloaded weights for later pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache: Option<Cache>,
    /// The engine's image. The default is the chart's choice for the engine.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 512))]
    pub image: Option<String>,
    /// More arguments for the engine. The operator sets the model, the context size, and the host and port.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(
        length(max = 64),
        inner(length(max = 1024)),
        extend("x-kubernetes-validations" = [{
            "rule": "self.all(arg, !arg.matches('^--(host|port)(=|$)'))",
            "message": "--host and --port cannot be set: only the model runtime may reach the engine",
        }])
    )]
    pub args: Vec<String>,
    /// The engine's requests and limits, GPUs included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    /// Labels of the nodes that the pods may run on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "labels_schema")]
    pub node_selector: Labels,
    /// Taints that the pods tolerate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub tolerations: Vec<Toleration>,
    /// The pods' RuntimeClass, such as nvidia.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), pattern(NAME_PATTERN))]
    pub runtime_class_name: Option<String>,
    /// More labels for the pods. The operator's own labels win.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "labels_schema")]
    pub pod_labels: Labels,
    /// Most pods at once, over all tenants. A pod serves one task at a time.
    #[serde(default = "one")]
    #[schemars(range(min = 1, max = 256))]
    pub max_pods: i32,
    /// PerTenant: a warm pod takes its tenant's next task. PerTask: each task gets a new pod. No pod serves two tenants.
    #[serde(default)]
    pub isolation: Isolation,
    /// How long a warm pod waits for a task. It yields sooner to a tenant that is waiting. The default is 5m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_timeout: Option<Span>,
    /// Time from getting a node to being ready, for the image, the weights and loading. The default is 10m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub startup_timeout: Option<Span>,
    /// How long a pod may live, which the kubelet enforces. The default is 1h.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_lifetime: Option<Span>,
}

fn one() -> i32 {
    1
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Engine {
    LlamaCpp,
    Vllm,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Isolation {
    #[default]
    PerTenant,
    PerTask,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Weights {
    /// A public Hugging Face repository.
    HuggingFace(HuggingFaceWeights),
    /// Files on a web server that needs no credentials.
    Url(UrlWeights),
    /// Files already on a volume in the models namespace. The pods then get no network egress at all.
    PersistentVolumeClaim(VolumeWeights),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HuggingFaceWeights {
    /// The repository, as owner/name.
    #[schemars(length(max = 200), pattern(r"^[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*$"))]
    pub repo: String,
    /// A commit, tag or branch.
    #[serde(default = "main_branch")]
    #[schemars(length(max = 100), pattern(r"^[A-Za-z0-9][\w.-]*$"))]
    pub revision: String,
    /// The files to download.
    #[schemars(length(min = 1, max = MAX_FILES))]
    pub files: Vec<WeightsFile>,
}

fn main_branch() -> String {
    "main".to_owned()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UrlWeights {
    /// The URL that each file's name is added to.
    #[schemars(length(max = 2048), pattern(URL_PATTERN))]
    pub base_url: String,
    /// The files to download.
    #[schemars(length(min = 1, max = MAX_FILES))]
    pub files: Vec<WeightsFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VolumeWeights {
    /// The PersistentVolumeClaim. It is mounted read-only.
    #[schemars(length(max = 253), pattern(NAME_PATTERN))]
    pub claim_name: String,
    /// The directory on the volume. The default is its root.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 255), pattern(r"^/?([\w][\w.+-]*/?)*$"))]
    pub path: Option<String>,
    /// The files to verify.
    #[schemars(length(min = 1, max = MAX_FILES))]
    pub files: Vec<WeightsFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cache {
    /// The PersistentVolumeClaim. Pods on several nodes need ReadWriteMany.
    #[schemars(length(max = 253), pattern(NAME_PATTERN))]
    pub claim_name: String,
}

pub type Quantities = BTreeMap<String, IntOrString>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resources {
    /// As for a container, such as cpu: "2".
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "quantities_schema")]
    pub requests: Quantities,
    /// As for a container, such as nvidia.com/gpu: 1 and memory: 24Gi.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "quantities_schema")]
    pub limits: Quantities,
}

fn quantities_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({
        "type": "object",
        "maxProperties": 16,
        "additionalProperties": {
            "x-kubernetes-int-or-string": true,
            "minimum": 0,
            "maximum": i32::MAX,
            "maxLength": 32,
            "pattern": r"^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$",
        },
    })
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Toleration {
    /// The taint's key. With none, and the operator Exists, every taint is tolerated.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 317))]
    pub key: Option<String>,
    /// Equal (the default) or Exists.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 6), pattern("^(Equal|Exists)$"))]
    pub operator: Option<String>,
    /// The taint's value, for Equal.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub value: Option<String>,
    /// NoSchedule, PreferNoSchedule or NoExecute. Unset means all three.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 16), pattern("^(NoSchedule|PreferNoSchedule|NoExecute)$"))]
    pub effect: Option<String>,
    /// How long a NoExecute taint is tolerated. Unset means for ever.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = -1_000_000_000, max = 1_000_000_000))]
    pub toleration_seconds: Option<i64>,
}

/// Whether a resource name is a GPU or a slice of one, by the device plugins' conventions.
pub fn is_gpu(resource: &str) -> bool {
    resource.contains('/') && (resource.contains("gpu") || resource.contains("/mig-"))
}

impl Managed {
    pub fn files(&self) -> &[WeightsFile] {
        match &self.weights {
            Weights::HuggingFace(weights) => &weights.files,
            Weights::Url(weights) => &weights.files,
            Weights::PersistentVolumeClaim(weights) => &weights.files,
        }
    }

    pub fn gpus(&self) -> i64 {
        let limits = self.resources.iter().flat_map(|resources| &resources.limits);
        let count = |quantity: &IntOrString| match quantity {
            IntOrString::Int(count) => *count,
            IntOrString::String(count) => count.parse().unwrap_or(0),
        };
        // Sharing plugins also list memory and cores as, say, nvidia.com/gpumem.
        let devices = limits.filter(|(name, _)| is_gpu(name) && !name.contains("mem") && !name.contains("core"));
        devices.map(|(_, quantity)| i64::from(count(quantity))).sum()
    }

    pub fn idle_timeout(&self) -> SignedDuration {
        Span::or_minutes(self.idle_timeout, 5)
    }

    pub fn startup_timeout(&self) -> SignedDuration {
        Span::or_minutes(self.startup_timeout, 10)
    }

    pub fn max_lifetime(&self) -> SignedDuration {
        Span::or_minutes(self.max_lifetime, 60)
    }
}

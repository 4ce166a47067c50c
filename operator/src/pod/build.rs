//! The pod that a managed provider gets. It passes the restricted Pod Security level, and holds no credential.

use forgeyard_crds::{AiProvider, Engine, Managed, Quantities, Weights, is_gpu};
use forgeyard_domain::{
    digest::Digest,
    pod::{CLAIM_ANNOTATION, PROVIDER_LABEL, RUNTIME_PORT, TENANT_LABEL, WEIGHTS_ANNOTATION, weights_digest},
};
use k8s_openapi::{api::core::v1::Pod, apimachinery::pkg::util::intstr::IntOrString};
use kube::{Resource, ResourceExt};
use serde_json::{Value, json};

use super::{DOWNLOADING, ENGINE, LOADING, RUNTIME, STAGE_LABEL, TEMPLATE_ANNOTATION, WEIGHTS, image};

const RUNTIME_BINARY: &str = "forgeyard-model-runtime";
const ENGINE_PORT: &str = "8000";
const WEIGHTS_ROOT: &str = "/weights";
const CA: &str = "private-ca";
const CA_ROOT: &str = "/etc/private-ca";
const NOBODY: u32 = 65532;
/// A CI pod that preempts this one waits for it to stop.
const GRACE_SECONDS: u32 = 2;
/// The operator removes an idle pod first. The runtime's own timer is for when the operator is down.
const IDLE_MARGIN_SECONDS: i64 = 30;

/// What the installation says about all inference pods.
#[derive(Debug, Default, clap::Args)]
pub(crate) struct Settings {
    /// The namespace of the inference pods
    #[arg(long)]
    pub(crate) models_namespace: String,
    /// The image that has forgeyard-model-runtime on its PATH
    #[arg(long)]
    pub(crate) runtime_image: String,
    #[arg(long)]
    pub(crate) llama_cpp_image: String,
    /// Used in place of --llama-cpp-image for a pod that has an NVIDIA GPU
    #[arg(long)]
    pub(crate) llama_cpp_cuda_image: String,
    #[arg(long)]
    pub(crate) vllm_image: String,
    #[arg(long = "image-pull-secret")]
    pub(crate) image_pull_secrets: Vec<String>,
    #[arg(long)]
    pub(crate) priority_class: String,
    #[arg(long)]
    pub(crate) hugging_face_url: String,
    /// Pull every image from this registry in place of its own
    #[arg(long)]
    pub(crate) image_registry: Option<String>,
    /// The URL of an HTTP proxy for downloading weights
    #[arg(long)]
    pub(crate) proxy: Option<String>,
    /// What to download from without the proxy
    #[arg(long, default_value = "")]
    pub(crate) no_proxy: String,
    /// A ConfigMap in the models namespace whose ca.crt is trusted for downloading weights
    #[arg(long)]
    pub(crate) ca_config_map: Option<String>,
}

impl Settings {
    fn image(&self, name: &str) -> String {
        self.image_registry.as_ref().map_or_else(|| name.to_owned(), |mirror| image::mirrored(name, mirror))
    }
}

/// A provider's pod, but for its name, tenant and claim.
pub(crate) struct Template {
    pod: Value,
    /// Changes with anything that a running pod could not take on.
    pub(crate) digest: String,
}

impl Template {
    pub(crate) fn new(provider: &AiProvider, managed: &Managed, settings: &Settings, token_key: &str) -> Self {
        let source = Source::of(managed, settings);
        let mut labels = json!(managed.pod_labels);
        labels["app.kubernetes.io/managed-by"] = json!(crate::NAME);
        labels[PROVIDER_LABEL] = json!(provider.name_any());
        labels[STAGE_LABEL] = json!(if source.base_url.is_some() { DOWNLOADING } else { LOADING });
        let scratch =
            [json!({"name": "tmp", "emptyDir": {}}), json!({"name": "shm", "emptyDir": {"medium": "Memory"}})];
        let ca = source.ca_config_map.as_ref().map(|name| json!({"name": CA, "configMap": {"name": name}}));
        let volumes: Vec<_> = [source.volume.clone()].into_iter().chain(scratch).chain(ca).collect();
        let pod = json!({
            "metadata": {
                "namespace": settings.models_namespace,
                "labels": labels,
                "annotations": {WEIGHTS_ANNOTATION: weights_digest(managed.files()), "kubectl.kubernetes.io/default-container": ENGINE},
                // Without blockOwnerDeletion, which would need rights on the provider's finalizers.
                "ownerReferences": [{
                    "apiVersion": AiProvider::api_version(&()),
                    "kind": AiProvider::kind(&()),
                    "name": provider.name_any(),
                    "uid": provider.uid(),
                    "controller": true,
                }],
            },
            "spec": {
                "restartPolicy": "Never",
                "activeDeadlineSeconds": managed.max_lifetime().as_secs(),
                "terminationGracePeriodSeconds": GRACE_SECONDS,
                "priorityClassName": settings.priority_class,
                "automountServiceAccountToken": false,
                "enableServiceLinks": false,
                "imagePullSecrets": settings.image_pull_secrets.iter().map(|name| json!({"name": name})).collect::<Vec<_>>(),
                "nodeSelector": managed.node_selector,
                "tolerations": managed.tolerations,
                "runtimeClassName": managed.runtime_class_name,
                "securityContext": {
                    "runAsNonRoot": true,
                    "runAsUser": NOBODY,
                    "runAsGroup": NOBODY,
                    "fsGroup": NOBODY,
                    "fsGroupChangePolicy": "OnRootMismatch",
                    "seccompProfile": {"type": "RuntimeDefault"},
                },
                "initContainers": [confined(weights(managed, settings, &source)), confined(engine(provider, managed, settings, &source))],
                "containers": [confined(runtime(provider, managed, settings, token_key))],
                "volumes": volumes,
            },
        });
        Self { digest: Digest::of(pod.to_string()).to_string(), pod }
    }

    pub(crate) fn pod(&self, name: &str, tenant_uid: &str, claim: &str) -> serde_json::Result<Pod> {
        let mut pod = self.pod.clone();
        let metadata = &mut pod["metadata"];
        metadata["name"] = json!(name);
        metadata["labels"][TENANT_LABEL] = json!(tenant_uid);
        metadata["annotations"][CLAIM_ANNOTATION] = json!(claim);
        metadata["annotations"][TEMPLATE_ANNOTATION] = json!(self.digest);
        serde_json::from_value(pod)
    }
}

/// Where the weights are in the pod, and where they come from.
struct Source {
    volume: Value,
    directory: String,
    base_url: Option<String>,
    ca_config_map: Option<String>,
}

impl Source {
    fn of(managed: &Managed, settings: &Settings) -> Self {
        let base_url = match &managed.weights {
            Weights::HuggingFace(hub) => {
                format!("{}/{}/resolve/{}", settings.hugging_face_url.trim_end_matches('/'), hub.repo, hub.revision)
            }
            Weights::Url(url) => url.base_url.clone(),
            Weights::PersistentVolumeClaim(volume) => {
                let directory =
                    format!("{WEIGHTS_ROOT}/{}", volume.path.as_deref().unwrap_or_default().trim_matches('/'));
                return Self {
                    volume: json!({"name": WEIGHTS, "persistentVolumeClaim": {"claimName": volume.claim_name, "readOnly": true}}),
                    directory: directory.trim_end_matches('/').to_owned(),
                    base_url: None,
                    ca_config_map: None,
                };
            }
        };
        let volume = match &managed.cache {
            Some(cache) => json!({"name": WEIGHTS, "persistentVolumeClaim": {"claimName": cache.claim_name}}),
            None => json!({"name": WEIGHTS, "emptyDir": {}}),
        };
        // Named by content, so that providers can share a cache and an edit never meets old files.
        Self {
            volume,
            directory: format!("{WEIGHTS_ROOT}/{}", weights_digest(managed.files()).hex()),
            base_url: Some(base_url),
            ca_config_map: settings.ca_config_map.clone(),
        }
    }
}

fn confined(mut container: Value) -> Value {
    container["securityContext"] =
        json!({"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}});
    container["terminationMessagePolicy"] = json!("FallbackToLogsOnError");
    container
}

fn weights(managed: &Managed, settings: &Settings, source: &Source) -> Value {
    let mut args = vec!["weights".to_owned(), format!("--dir={}", source.directory)];
    args.extend(source.base_url.iter().map(|url| format!("--base-url={url}")));
    args.extend(
        managed.files().iter().map(|file| format!("--file={}={}", file.name, file.sha256.to_ascii_lowercase())),
    );
    if let (Some(proxy), Some(_)) = (&settings.proxy, &source.base_url) {
        args.extend([format!("--proxy={proxy}"), format!("--no-proxy={}", settings.no_proxy)]);
    }
    let mut mounts = vec![json!({"name": WEIGHTS, "mountPath": WEIGHTS_ROOT, "readOnly": source.base_url.is_none()})];
    if source.ca_config_map.is_some() {
        args.push(format!("--ca-file={CA_ROOT}/ca.crt"));
        mounts.push(json!({"name": CA, "mountPath": CA_ROOT, "readOnly": true}));
    }
    json!({
        "name": WEIGHTS,
        "image": settings.image(&settings.runtime_image),
        "command": [RUNTIME_BINARY],
        "args": args,
        "resources": {"requests": {"cpu": "50m", "memory": "32Mi"}, "limits": {"memory": "512Mi"}},
        "volumeMounts": mounts,
    })
}

/// A native sidecar, so that it stops when the runtime exits. It keeps its image's own entry point.
fn engine(provider: &AiProvider, managed: &Managed, settings: &Settings, source: &Source) -> Value {
    let model = provider.spec.model.as_deref().unwrap_or_default();
    let context = provider.spec.context_window.to_string();
    let first_file = format!("{}/{}", source.directory, managed.files().first().map_or("", |file| &file.name));
    let resources = managed.resources.clone().unwrap_or_default();
    let has_nvidia = resources.limits.keys().any(|name| name.starts_with("nvidia.com/") && is_gpu(name));
    let (image, ours) = match managed.engine {
        Engine::LlamaCpp => (
            if has_nvidia { &settings.llama_cpp_cuda_image } else { &settings.llama_cpp_image },
            // The prompt cache would take up to 8 GiB of the pod's memory.
            vec![
                "--model",
                &first_file,
                "--alias",
                model,
                "--ctx-size",
                &context,
                "--parallel",
                "1",
                "--cache-ram",
                "0",
                "--offline",
                "--no-webui",
                "--no-slots",
            ],
        ),
        Engine::Vllm => {
            (&settings.vllm_image, vec![&source.directory, "--served-model-name", model, "--max-model-len", &context])
        }
    };
    let theirs = managed.args.iter().map(String::as_str);
    let args: Vec<_> = ours.into_iter().chain(theirs).chain(["--host", "127.0.0.1", "--port", ENGINE_PORT]).collect();
    // vLLM looks up the user's name and writes caches, and the pod's uid is in no passwd file.
    let env = [("HOME", "/tmp"), ("USER", "engine"), ("HF_HUB_OFFLINE", "1"), ("DO_NOT_TRACK", "1")];
    json!({
        "name": ENGINE,
        "image": settings.image(managed.image.as_ref().unwrap_or(image)),
        "restartPolicy": "Always",
        "args": args,
        "env": env.map(|(name, value)| json!({"name": name, "value": value})),
        "resources": {"requests": quantities(&resources.requests), "limits": quantities(&resources.limits)},
        "volumeMounts": [
            {"name": WEIGHTS, "mountPath": WEIGHTS_ROOT, "readOnly": true},
            {"name": "tmp", "mountPath": "/tmp"},
            {"name": "shm", "mountPath": "/dev/shm"},
        ],
    })
}

fn runtime(provider: &AiProvider, managed: &Managed, settings: &Settings, token_key: &str) -> Value {
    let engine_is_up = json!({"path": "/readyz", "port": RUNTIME_PORT});
    json!({
        "name": RUNTIME,
        "image": settings.image(&settings.runtime_image),
        "command": [RUNTIME_BINARY],
        "args": [
            "serve",
            format!("--engine=127.0.0.1:{ENGINE_PORT}"),
            format!("--max-output-tokens={}", provider.max_output_tokens()),
            format!("--idle-seconds={}", managed.idle_timeout().as_secs() + IDLE_MARGIN_SECONDS),
        ],
        "env": [
            {"name": "POD_UID", "valueFrom": {"fieldRef": {"fieldPath": "metadata.uid"}}},
            {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
            {"name": "TOKEN_KEY", "value": token_key},
        ],
        "ports": [{"name": "runtime", "containerPort": RUNTIME_PORT}],
        // The operator's startupTimeout ends a slow start, with a reason.
        "startupProbe": {"httpGet": engine_is_up, "periodSeconds": 1, "timeoutSeconds": 6, "failureThreshold": managed.max_lifetime().as_secs()},
        // Ends the pod if the engine hangs.
        "livenessProbe": {"httpGet": engine_is_up, "periodSeconds": 10, "timeoutSeconds": 6, "failureThreshold": 6},
        "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}, "limits": {"memory": "128Mi"}},
    })
}

fn quantities(amounts: &Quantities) -> Value {
    let text = |amount: &IntOrString| match amount {
        IntOrString::Int(count) => count.to_string(),
        IntOrString::String(text) => text.clone(),
    };
    amounts.iter().map(|(name, amount)| (name.clone(), text(amount))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{managed, template};

    fn built(changes: Value) -> Value {
        json!(template(&managed(changes)).pod("gpu-0", "tenant", "task/1").unwrap())
    }

    fn words(args: &Value) -> String {
        args.as_array().unwrap().iter().map(|arg| arg.as_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn only_the_engine_gets_the_gpu_and_it_listens_on_loopback() {
        let pod = built(json!({"resources": {"limits": {"nvidia.com/gpu": 1}}, "args": ["-t", "1"]}));
        let engine = &pod["spec"]["initContainers"][1];
        assert_eq!((&engine["image"], &engine["command"]), (&json!("llama-cuda"), &Value::Null));
        assert!(words(&engine["args"]).ends_with("-t 1 --host 127.0.0.1 --port 8000"));
        assert_eq!(pod.to_string().matches("nvidia.com/gpu").count(), 1);
        assert_eq!(engine["resources"]["limits"]["nvidia.com/gpu"], "1");
        assert_eq!(built(json!({}))["spec"]["initContainers"][1]["image"], "llama");
    }

    #[test]
    fn vllm_serves_a_read_only_volume_and_never_has_egress() {
        let volume =
            json!({"claimName": "models", "path": "/qwen/", "files": [{"name": "config.json", "sha256": "AB"}]});
        let pod = built(json!({"engine": "Vllm", "weights": {"persistentVolumeClaim": volume}}));
        let [weights, engine] = [0, 1].map(|position| &pod["spec"]["initContainers"][position]);
        assert_eq!(words(&weights["args"]), "weights --dir=/weights/qwen --file=config.json=ab");
        assert_eq!(
            words(&engine["args"]),
            "/weights/qwen --served-model-name m --max-model-len 8192 --host 127.0.0.1 --port 8000"
        );
        assert_eq!(
            pod["spec"]["volumes"][0]["persistentVolumeClaim"],
            json!({"claimName": "models", "readOnly": true})
        );
        assert_eq!(pod["metadata"]["labels"][STAGE_LABEL], LOADING);
    }

    #[test]
    fn hub_weights_come_from_the_pinned_revision() {
        let pod = built(json!({"weights": {"huggingFace": {"repo": "a/b", "revision": "c0ffee", "files": []}}}));
        assert!(
            words(&pod["spec"]["initContainers"][0]["args"])
                .ends_with("--base-url=https://hub.test/a/b/resolve/c0ffee")
        );
    }

    #[test]
    fn every_image_is_mirrored_and_only_the_download_gets_the_proxy_and_the_ca() {
        let settings = Settings {
            runtime_image: "localhost/runtime".into(),
            image_registry: Some("mirror.test".into()),
            proxy: Some("http://proxy.test:3128".into()),
            no_proxy: ".svc".into(),
            ca_config_map: Some("roots".into()),
            ..Settings::default()
        };
        let provider = managed(json!({"image": "ghcr.io/acme/engine"}));
        let spec = &Template::new(&provider, provider.spec.managed.as_ref().unwrap(), &settings, "key").pod["spec"];
        let [weights, engine, runtime] =
            [&spec["initContainers"][0], &spec["initContainers"][1], &spec["containers"][0]];
        assert_eq!(
            [&weights["image"], &engine["image"], &runtime["image"]],
            ["mirror.test/runtime", "mirror.test/acme/engine", "mirror.test/runtime"]
        );
        let flags = "--proxy=http://proxy.test:3128 --no-proxy=.svc --ca-file=/etc/private-ca/ca.crt";
        assert!(words(&weights["args"]).ends_with(flags));
        assert_eq!(
            spec["volumes"][3],
            json!({"name": weights["volumeMounts"][1]["name"], "configMap": {"name": "roots"}})
        );
        assert!(!format!("{engine}{runtime}").contains("proxy") && !format!("{engine}{runtime}").contains(CA));
    }

    #[test]
    fn pod_labels_cannot_override_the_operators() {
        let pod = built(json!({"podLabels": {TENANT_LABEL: "other", STAGE_LABEL: "serving", "team": "ml"}}));
        let labels = &pod["metadata"]["labels"];
        assert_eq!([&labels[TENANT_LABEL], &labels[STAGE_LABEL], &labels["team"]], ["tenant", DOWNLOADING, "ml"]);
    }
}

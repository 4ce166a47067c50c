# The model that hack/model makes, on the CPU. The demo and the tests fill in its checksum.
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiProvider
metadata:
  name: smoke-test
spec:
  model: SmolLM2-135M-Instruct
  contextWindow: 4096
  sampling: {temperature: "0"}
  managed:
    engine: LlamaCpp
    weights:
      url:
        baseUrl: http://weights.default.svc.cluster.local
        files: [{name: model.gguf, sha256: "@SHA256@"}]
    # The first four make a CPU build several times faster. The last corrects the converted file's tokenizer.
    args: [-t, "1", -fa, "off", -ctk, f32, -ctv, f32, --override-kv, "tokenizer.ggml.pre=str:smollm"]
    resources:
      limits: {memory: 1Gi}
    nodeSelector: {pool: gpu}
    tolerations: [{key: nvidia.com/gpu, operator: Exists}]

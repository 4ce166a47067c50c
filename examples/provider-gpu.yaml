# Qwen3-Coder-30B-A3B (Apache-2.0) on one 24 GB GPU. It is trained on code, has no thinking phase to pay for, and uses
# 3B of its 30B parameters for each token, so it answers quickly. This project's tests have no GPU, and do not run it.
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiProvider
metadata:
  name: gpu-qwen
spec:
  model: Qwen3-Coder-30B-A3B-Instruct
  contextWindow: 16384
  maxOutputTokens: 2048
  price: {gpuHour: "0.80"}
  sampling: {temperature: "0.2"}
  managed:
    engine: LlamaCpp
    weights:
      huggingFace:
        repo: unsloth/Qwen3-Coder-30B-A3B-Instruct-GGUF
        revision: b17cb02dd882d5b6ab62fc777ad2995f19668350
        files:
          - name: Qwen3-Coder-30B-A3B-Instruct-Q4_K_M.gguf
            sha256: fadc3e5f8d42bf7e894a785b05082e47daee4df26680389817e2093056f088ad
    # Without a cache, every cold start downloads 18.6 GB. The claim must be in the models namespace.
    # cache: {claimName: weights}
    args: [--n-gpu-layers, "99"]
    resources:
      requests: {cpu: "2", memory: 8Gi}
      limits: {nvidia.com/gpu: 1, memory: 24Gi}
    nodeSelector: {pool: gpu}
    tolerations: [{key: nvidia.com/gpu, operator: Exists}]
    maxPods: 2
    idleTimeout: 10m

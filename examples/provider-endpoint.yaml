# A server with OpenAI's chat API that you already run in the cluster, such as vLLM.
# First: kubectl create secret generic vllm -n forgeyard-ai --from-literal=api-key=...
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiProvider
metadata:
  name: shared-vllm
spec:
  model: Qwen/Qwen3-Coder-30B-A3B-Instruct
  contextWindow: 32768
  endpoint:
    api: OpenAI
    url: http://vllm.ml.svc:8000/v1
    apiKeySecretRef: {name: vllm, key: api-key}
    locality: InCluster

# An Ollama server in the cluster. Run it with OLLAMA_NO_CLOUD=1, and pull the model first.
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiProvider
metadata:
  name: ollama
spec:
  model: qwen2.5-coder:7b
  # Ollama loads the model with this context, so it sets the memory needed.
  contextWindow: 16384
  endpoint:
    api: Ollama
    url: http://ollama.ml.svc:11434
    locality: InCluster

# Gemini, through Google's OpenAI-compatible API. Evidence leaves the cluster only where a policy allows it.
# First: kubectl create secret generic gemini -n forgeyard-ai --from-literal=api-key=...
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiProvider
metadata:
  name: gemini
spec:
  model: gemini-2.5-flash
  contextWindow: 128000
  endpoint:
    api: OpenAI
    url: https://generativelanguage.googleapis.com/v1beta/openai
    apiKeySecretRef: {name: gemini, key: api-key}

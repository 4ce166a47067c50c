# OpenAI's hosted API. Evidence leaves the cluster only where a policy allows it.
# First: kubectl create secret generic openai -n forgeyard-ai --from-literal=api-key=...
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiProvider
metadata:
  name: openai
spec:
  model: gpt-5-mini
  contextWindow: 128000
  endpoint:
    api: OpenAI
    url: https://api.openai.com/v1
    apiKeySecretRef: {name: openai, key: api-key}

# Anthropic's hosted API. Evidence leaves the cluster only where a policy allows it.
# First: kubectl create secret generic anthropic -n forgeyard-ai --from-literal=api-key=...
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiProvider
metadata:
  name: anthropic
spec:
  model: claude-haiku-4-5
  contextWindow: 200000
  endpoint:
    api: Anthropic
    url: https://api.anthropic.com
    apiKeySecretRef: {name: anthropic, key: api-key}

# In the install namespace, so it applies to every tenant. Ending in rules means that a task always gets an answer.
apiVersion: ai.forgeyard.dev/v1alpha1
kind: ModelRoute
metadata:
  name: default
  namespace: forgeyard-ai
spec:
  candidates:
    - provider: gpu-qwen
      maxQueueWait: 2m
    - provider: shared-vllm
    - provider: rules

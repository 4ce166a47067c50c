# Explains the Job in failing-job.yaml. If the Job is still running, the task waits for it to fail.
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiTask
metadata:
  name: why-nightly-failed
spec:
  type: FailureSummary
  subject:
    object: {kind: Job, name: nightly}
  budget:
    maxDuration: 20m
    maxTotalTokens: 20000

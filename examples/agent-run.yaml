# Looks into the Job of examples/failing-job.yaml. It waits for `forgeyard ai approve triage` before it runs anything.
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiAgentRun
metadata:
  name: triage
spec:
  goal: Find out why nightly fails, and whether it is flaky
  subject:
    object: {kind: Job, name: nightly}
  capabilities: [ReadRun, ReadLogs, SearchEvidence, CompareRuns, RequestReproduction]
  budget: {maxSteps: 12, maxDuration: 30m, maxTotalTokens: 60000, maxCost: "0.50", maxSandboxJobs: 3}
  sandbox:
    image: registry.example.com/shop/ci:42
    command: [make, test]
    repeats: 3

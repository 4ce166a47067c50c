# Explains a log from outside the cluster. First: kubectl create configmap nightly-log --from-file=build.log
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiTask
metadata:
  name: why-the-build-failed
spec:
  type: FailureSummary
  subject:
    named: {kind: Run, name: nightly}
  evidence:
    - configMap: {name: nightly-log, key: build.log}

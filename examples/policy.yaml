# Lets the logs of namespaces that are labelled region=eu go to endpoints that keep data in the EU.
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiPolicy
metadata:
  name: eu
  namespace: forgeyard-ai
spec:
  namespaceSelector:
    matchLabels: {region: eu}
  egress:
    dataClasses: [Public, Internal]
  residency: [EU]
  redaction:
    patterns: ['customer=(\S+)']
    emails: true
  maxBudget: {maxCost: "0.25"}

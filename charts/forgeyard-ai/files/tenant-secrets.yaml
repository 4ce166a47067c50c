# Lets the broker learn the values of the Secrets that a failed pod uses, so as to mask them.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: forgeyard-ai-mask-secrets, namespace: "$TENANT"}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: forgeyard-ai-mask-secrets, namespace: "$TENANT"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: forgeyard-ai-mask-secrets}
subjects: [{kind: ServiceAccount, name: forgeyard-ai, namespace: "$TENANT"}]

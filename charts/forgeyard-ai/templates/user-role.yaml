# Part of `edit` and `admin`, which can read logs already. Never of `view`: a task's status quotes logs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "forgeyard.metadata" (list $ "forgeyard-ai-user" "") }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [ai.forgeyard.dev]
    resources: [aitasks, modelroutes]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]

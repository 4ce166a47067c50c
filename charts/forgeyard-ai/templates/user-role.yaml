# Part of `edit` and `admin`, which can read logs already. Never of `view`: a task's status quotes logs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "forgeyard.metadata" (list $ "forgeyard-ai-user" "") }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [ai.forgeyard.dev]
    resources: [aitasks, modelroutes]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - {apiGroups: [ai.forgeyard.dev], resources: [aipolicies], verbs: [get, list, watch]}
---
# Part of `admin`, so that a tenant's own policy binds its editors.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "forgeyard.metadata" (list $ "forgeyard-ai-admin" "") }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [ai.forgeyard.dev]
    resources: [aipolicies]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]

{{- range .Values.tenants }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "forgeyard.metadata" (list $ "forgeyard-ai" .) }}
automountServiceAccountToken: false
---
# Anyone with `edit` can get this account's token, so it must never have more than `edit` has.
{{ include "forgeyard.grant" (list $ "forgeyard-ai-evidence" . "forgeyard-ai" .) }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [""], resources: [pods/log, configmaps], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
---
{{ include "forgeyard.grant" (list $ "forgeyard-ai-borrow" . "forgeyard-ai-broker" $.Release.Namespace) }}
rules:
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [forgeyard-ai], verbs: [create]}
{{- end }}

{{- /*
Helm cannot create a resource in the same pass as its CRD. On a first install these are therefore hooks, and they
carry the marks by which the next upgrade adopts them as ordinary resources.
*/}}
{{- define "forgeyard.afterCrds" -}}
{{- if and .Values.crds.install (not (.Capabilities.APIVersions.Has "ai.forgeyard.dev/v1alpha1")) }}
  annotations:
    helm.sh/hook: post-install
    meta.helm.sh/release-name: {{ .Release.Name | quote }}
    meta.helm.sh/release-namespace: {{ .Release.Namespace | quote }}
{{- end }}
{{- end }}

{{- if .Values.defaultRoute.enabled }}
apiVersion: ai.forgeyard.dev/v1alpha1
kind: AiProvider
{{ include "forgeyard.metadata" (list $ "rules" "") }}
{{- include "forgeyard.afterCrds" . }}
spec:
  rules: {}
---
apiVersion: ai.forgeyard.dev/v1alpha1
kind: ModelRoute
{{ include "forgeyard.metadata" (list $ "rules" .Release.Namespace) }}
{{- include "forgeyard.afterCrds" . }}
spec:
  priority: -1000
  candidates:
    - provider: rules
{{- end }}

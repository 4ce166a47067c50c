{{- with (.Values.privateCa).pem }}
{{- if $.Values.privateCa.existingConfigMap }}
{{- fail "set only one of privateCa.pem and privateCa.existingConfigMap" }}
{{- end }}
{{- if contains "PRIVATE KEY" . }}
{{- fail "privateCa.pem holds a private key: give only certificates" }}
{{- end }}
{{- range list $.Release.Namespace $.Values.models.namespace }}
---
apiVersion: v1
kind: ConfigMap
{{ include "forgeyard.metadata" (list $ (include "forgeyard.caConfigMap" $) .) }}
data:
  ca.crt: {{ quote $.Values.privateCa.pem }}
{{- end }}
{{- end }}

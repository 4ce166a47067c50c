{{- $masking := .Values.maskSecretsIn | default list }}
{{- range $masking }}
{{- if not (has . $.Values.tenants) }}
{{- fail (printf "maskSecretsIn names %s, which is not in tenants" .) }}
{{- end }}
{{- end }}
{{- range $tenant := .Values.tenants }}
{{- range $file := list "tenant" (ternary "tenant-secrets" "" (has $tenant $masking)) | compact }}
{{- range $.Files.Get (printf "files/%s.yaml" $file) | replace "$TENANT" $tenant | replace "$INSTALL" $.Release.Namespace | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- $_ := set $object.metadata "labels" (include "forgeyard.labels" $ | fromYaml) }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}

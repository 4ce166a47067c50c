{{/* Names are fixed: providers are cluster-wide, so a cluster has one installation. */}}

{{- define "forgeyard.labels" -}}
app.kubernetes.io/name: forgeyard-ai
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the component's name. */}}
{{- define "forgeyard.selector" -}}
app.kubernetes.io/name: forgeyard-ai
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* Takes (list $ NAME NAMESPACE); an empty namespace is left out. */}}
{{- define "forgeyard.metadata" -}}
metadata:
  name: {{ index . 1 | quote }}
  {{- with index . 2 }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "forgeyard.labels" (first .) | nindent 4 }}
{{- end }}

{{- define "forgeyard.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/*
A role and its binding. Takes (list $ NAME NAMESPACE ACCOUNT ACCOUNT-NAMESPACE), and ends where the rules begin.
With an empty namespace they are cluster-wide.
*/}}
{{- define "forgeyard.grant" -}}
{{- $kind := ternary "Role" "ClusterRole" (ne (index . 2) "") -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "forgeyard.metadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ index . 1 }}}
subjects:
  - {kind: ServiceAccount, name: {{ index . 3 }}, namespace: {{ index . 4 | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "forgeyard.metadata" . }}
{{- end }}

{{/* What the two Deployments' pods share. Takes (list $ VALUES). */}}
{{- define "forgeyard.pod" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with (first .).Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with (last .).nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with (last .).tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- end }}

{{/* What their containers share. Takes (list $ VALUES). */}}
{{- define "forgeyard.container" -}}
image: {{ include "forgeyard.image" (first .) | quote }}
resources: {{ toJson (last .).resources }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- with (first .).Values.otlpEndpoint }}
env:
  - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote . }}}
{{- end }}
{{- end }}

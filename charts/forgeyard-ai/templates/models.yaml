{{- $namespace := .Values.models.namespace }}
{{- if or (eq $namespace .Release.Namespace) (has $namespace .Values.tenants) }}
{{- fail "models.namespace must be neither the install namespace nor a tenant: the operator can create pods there, and a pod can mount its namespace's Secrets" }}
{{- end }}
{{- if has .Release.Namespace .Values.tenants }}
{{- fail "the install namespace must not be a tenant, whose editors could then act as the broker: pass --namespace forgeyard-ai --create-namespace" }}
{{- end }}
{{- if .Values.models.createNamespace }}
apiVersion: v1
kind: Namespace
{{ include "forgeyard.metadata" (list $ $namespace "") }}
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    # It may hold the user's weights.
    helm.sh/resource-policy: keep
{{- end }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
{{ include "forgeyard.metadata" (list $ "forgeyard-ai-inference" "") }}
description: Inference pods give way to every ordinary pod, and displace none.
value: {{ int .Values.models.priority }}
preemptionPolicy: Never
{{- if .Values.models.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "forgeyard.metadata" (list $ "broker-only" $namespace) }}
spec:
  podSelector:
    matchExpressions:
      - {key: ai.forgeyard.dev/provider, operator: Exists}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}}
          podSelector:
            matchLabels: {{- include "forgeyard.selector" "broker" | nindent 14 }}
      ports:
        - {port: 8080, protocol: TCP}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "forgeyard.metadata" (list $ "download-weights" $namespace) }}
spec:
  podSelector:
    matchLabels: {ai.forgeyard.dev/stage: downloading}
  policyTypes: [Egress]
  egress: {{ toJson .Values.models.networkPolicy.downloadEgress }}
{{- end }}

{{- $store := .Values.broker.store }}
apiVersion: apps/v1
kind: Deployment
{{ include "forgeyard.metadata" (list $ "forgeyard-ai-broker" .Release.Namespace) }}
spec:
  replicas: {{ .Values.broker.replicas }}
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "forgeyard.selector" "broker" | nindent 6 }}
  template:
    metadata:
      labels: {{- include "forgeyard.selector" "broker" | nindent 8 }}
    spec:
      serviceAccountName: forgeyard-ai-broker
      {{- include "forgeyard.pod" (list $ .Values.broker) | nindent 6 }}
      containers:
        - name: broker
          {{- include "forgeyard.container" (list $ .Values.broker) | nindent 10 }}
          command: [forgeyard-broker]
          args:
            - --namespace={{ .Release.Namespace }}
            - --models-namespace={{ .Values.models.namespace }}
            - --operator-user=system:serviceaccount:{{ .Release.Namespace }}:forgeyard-ai-operator
            - --server-name=forgeyard-ai-broker.{{ .Release.Namespace }}.svc
            - --store=/store
          ports:
            - {name: https, containerPort: 8443}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          volumeMounts:
            - {name: store, mountPath: /store}
      volumes:
        - name: store
          {{- if or $store.persistent $store.existingClaim }}
          persistentVolumeClaim: {claimName: {{ $store.existingClaim | default "forgeyard-ai-store" | quote }}}
          {{- else }}
          emptyDir: {sizeLimit: {{ $store.size }}}
          {{- end }}
---
apiVersion: v1
kind: Service
{{ include "forgeyard.metadata" (list $ "forgeyard-ai-broker" .Release.Namespace) }}
spec:
  selector: {{- include "forgeyard.selector" "broker" | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
---
# The broker writes its public keys here when it starts.
apiVersion: v1
kind: ConfigMap
{{ include "forgeyard.metadata" (list $ "forgeyard-ai-broker-trust" .Release.Namespace) }}
{{- if and $store.persistent (not $store.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "forgeyard.metadata" (list $ "forgeyard-ai-store" .Release.Namespace) }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: {{ $store.size }}}
  {{- with $store.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}

imageRegistry: mirror.test/ai/
otlpEndpoint: http://collector:4318
proxy: {url: "http://proxy.test:3128", noProxy: [.corp.test], credentialsSecret: proxy-login}
privateCa:
  pem: |
    -----BEGIN CERTIFICATE-----
    -----END CERTIFICATE-----
broker:
  podLabels: {azure.workload.identity/use: "true", app.kubernetes.io/component: other}
  serviceAccountAnnotations: {azure.workload.identity/client-id: 00000000-0000-0000-0000-000000000000}
  tokenVolume:
    projected:
      sources:
        - serviceAccountToken: {path: gateway, audience: llm-gateway}

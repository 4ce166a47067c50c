# The image built from the Dockerfile. It holds the operator, the broker, the model runtime and the command.
image:
  repository: localhost/forgeyard-ai
  # The default is the chart's appVersion. Pass one of digits alone with --set-string.
  tag: ""
# Names of Secrets. Inference pods use the same names, in the models namespace.
imagePullSecrets: []
# A mirror, such as registry.example.com/ai. It replaces the registry's host in every image but a sandbox's.
imageRegistry: ""

# For calls to endpoints and connections that are not InCluster, for Azure sign-in, and for downloading weights.
proxy:
  # Such as http://proxy.example.com:3128.
  url: ""
  # Domains, addresses and CIDR ranges to reach directly. Loopback, .svc and .cluster.local always are.
  noProxy: []
  # A Secret in the install namespace with the keys username and password. Only the broker uses it, since an inference
  # pod has no credential.
  credentialsSecret: ""

# Certificates to trust as well as the public roots, for endpoints, the proxy and weights. Set at most one.
privateCa:
  # For example, --set-file privateCa.pem=ca.crt
  pem: ""
  # A ConfigMap with the key ca.crt, in both the install namespace and the models namespace.
  existingConfigMap: ""

# The namespaces in which tasks may run. Each must exist, and gets a ServiceAccount that can read its runs, Pods, logs
# and ConfigMaps. `forgeyard ai enable` does the same for one namespace.
tenants: [default]
# Those of the tenants in which that account may also get Secrets, so that the values which a failed pod uses are masked.
maskSecretsIn: []

sandbox:
  # The package mirrors that a sandbox may reach, as NetworkPolicy egress rules. With any, it may ask the cluster's DNS too.
  # Code that a model wrote can reach them, so list only what is read-only. For a namespace that is not in tenants, run
  # `forgeyard ai enable` again after a change.
  #   - to: [{ipBlock: {cidr: 10.0.8.4/32}}]
  #     ports: [{port: 443}]
  mirrors: []

crds:
  # Install and upgrade the CRDs with the release. Uninstalling keeps them, and so every recommendation.
  install: true

defaultRoute:
  # Install the AiProvider `rules`, and a route of the lowest priority that sends every task to it.
  # Helm does not track them until the first upgrade, so until then remove them with kubectl.
  enabled: true

webhooks:
  # Serve POST /webhooks/CONNECTION on the Service forgeyard-ai-webhooks. It is plain HTTP, so put your Ingress or Gateway,
  # with TLS, in front. Without it, triggers find runs by polling alone.
  enabled: false

# An OTLP/HTTP collector for traces, such as http://collector.observability:4318.
otlpEndpoint: ""

# Metrics are always served. The first two need the Prometheus operator's CRDs.
monitoring:
  serviceMonitor:
    enabled: false
    # Those by which your Prometheus selects it, such as release: kube-prometheus-stack.
    labels: {}
    # Such as 30s. Empty means your Prometheus's own.
    interval: ""
  prometheusRule:
    enabled: false
    labels: {}
    # Names of alerts to leave out.
    disabled: []
    # Such as "5.00", in the currency of the providers' prices. It adds the alert ForgeyardAiSpendHigh.
    maxHourlySpend: ""
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    # Empty means grafana_dashboard: "1".
    labels: {}
    # Empty means the install namespace.
    namespace: ""

operator:
  # One leads, and the others stand by.
  replicas: 1
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 512Mi}
  nodeSelector: {}
  tolerations: []

broker:
  # 0 or 1: the store has a single writer.
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}
  nodeSelector: {}
  tolerations: []
  # For workload identity, such as azure.workload.identity/use: "true".
  podLabels: {}
  # For workload identity, such as azure.workload.identity/client-id.
  serviceAccountAnnotations: {}
  # A projected, secret or csi volume. A provider's tokenFile names a file in it, and can name no other.
  #   projected:
  #     sources:
  #       - serviceAccountToken: {path: gateway, audience: llm-gateway}
  tokenVolume: {}
  # Who may reach the broker through the API server, as the forgeyard command does. The broker checks each caller itself.
  callerGroups: ["system:authenticated"]
  store:
    # Without this or s3, a new broker pod starts with an empty store. The audit log and usage are then lost, unfinished
    # tasks fail, and no model is called under a spend limit. What is in the tasks' status is safe either way.
    persistent: false
    size: 5Gi
    # For the claim that the chart makes. Empty means the cluster's default class.
    storageClassName: ""
    # A claim of your own. Naming one implies persistent.
    existingClaim: ""
    # A bucket in place of a volume. The server must support conditional writes (If-None-Match).
    s3:
      bucket: ""
      prefix: ""
      # For a server other than Amazon's, such as http://minio.storage.svc:9000.
      endpoint: ""
      region: ""
      # A Secret in the install namespace with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Without one, the pod's own
      # AWS identity is used: see serviceAccountAnnotations.
      credentialsSecret: ""

console:
  # Serve the console and the REST routes on the Service forgeyard-ai-console. It has no credential, and acts only with each
  # request's bearer token. It is plain HTTP, so put your OIDC proxy, with TLS, in front.
  enabled: false
  replicas: 1
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    # An upload of 64 MiB is held a few times over.
    limits: {memory: 512Mi}
  nodeSelector: {}
  tolerations: []

models:
  # Where inference pods run. The operator can create pods nowhere else.
  namespace: forgeyard-ai-models
  # With false, create it yourself, and label it pod-security.kubernetes.io/enforce=restricted.
  createNamespace: true
  # Below 0, so that any ordinary pod can preempt an inference pod. The cluster autoscaler adds no node for less than -10.
  # To change it, first delete the PriorityClass forgeyard-ai-inference, whose value Kubernetes never changes.
  priority: -10
  huggingFaceUrl: https://huggingface.co
  images:
    llamaCpp: ghcr.io/ggml-org/llama.cpp:server-b9445
    llamaCppCuda: ghcr.io/ggml-org/llama.cpp:server-cuda-b9445
    vllm: vllm/vllm-openai:v0.33.0
  networkPolicy:
    enabled: true
    # Where a pod may connect while it downloads weights. After that it has no egress.
    downloadEgress:
      - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
      - to:
          - namespaceSelector: {}
          - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
          - ipBlock: {cidr: "2000::/3"}

# The image built from the Dockerfile. It holds the operator, the broker and the model runtime.
image:
  repository: localhost/forgeyard-ai
  # The default is the chart's appVersion. Pass one of digits alone with --set-string.
  tag: ""
# Names of Secrets. Inference pods use the same names, in the models namespace.
imagePullSecrets: []

# The namespaces in which tasks may run. Each must exist, and gets a ServiceAccount that can read its Jobs, Pods, logs
# and ConfigMaps.
tenants: [default]

crds:
  # Install and upgrade the CRDs with the release. Uninstalling keeps them, and so every recommendation.
  install: true

defaultRoute:
  # Install the AiProvider `rules`, and a route of the lowest priority that sends every task to it.
  # Helm does not track them until the first upgrade, so until then remove them with kubectl.
  enabled: true

# An OTLP/HTTP collector for traces, such as http://collector.observability:4318.
otlpEndpoint: ""

operator:
  # One leads, and the others stand by.
  replicas: 1
  resources:
    requests: {cpu: 20m, memory: 32Mi}
    limits: {memory: 256Mi}
  nodeSelector: {}
  tolerations: []

broker:
  # 0 or 1: the store has a single writer.
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 1Gi}
  nodeSelector: {}
  tolerations: []
  store:
    # With false, a new broker pod starts with an empty store and unfinished tasks fail. Recommendations are in
    # the tasks' status, and are safe either way.
    persistent: false
    size: 5Gi
    # For the claim that the chart makes. Empty means the cluster's default class.
    storageClassName: ""
    # A claim of your own. Naming one implies persistent.
    existingClaim: ""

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

# One worker for ordinary pods, and a tainted one that stands in for a GPU pool.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
  - role: worker
  - role: worker
    labels: {pool: gpu}
    kubeadmConfigPatches:
      - |
        kind: JoinConfiguration
        nodeRegistration:
          taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]

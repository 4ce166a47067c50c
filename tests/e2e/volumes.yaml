# The broker's store and a weights cache, as directories on the GPU node, and a pod from which tests can read them.
apiVersion: v1
kind: Pod
metadata: {name: volumes, namespace: default}
spec:
  nodeSelector: {pool: gpu}
  tolerations: [{operator: Exists}]
  terminationGracePeriodSeconds: 0
  securityContext: {runAsUser: 0}
  containers:
    - name: shell
      image: busybox:1.37
      command: [sh, -c, "mkdir -p -m 777 /volumes/store /volumes/cache && exec sleep inf"]
      readinessProbe:
        exec: {command: [test, -d, /volumes/cache]}
        periodSeconds: 1
      volumeMounts: [{name: volumes, mountPath: /volumes}]
  volumes:
    - {name: volumes, hostPath: {path: /var/lib/forgeyard-test, type: DirectoryOrCreate}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: forgeyard-test-store}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /var/lib/forgeyard-test/store}
  nodeAffinity:
    required: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [gpu]}]}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: store, namespace: forgeyard-ai}
spec: {volumeName: forgeyard-test-store, storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: forgeyard-test-cache}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /var/lib/forgeyard-test/cache}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: cache, namespace: forgeyard-ai-models}
spec: {volumeName: forgeyard-test-cache, storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}

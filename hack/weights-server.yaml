# Serves the smoke-test model inside a throwaway cluster, which may have no route to the outside.
apiVersion: v1
kind: Pod
metadata:
  name: weights
  namespace: default
  labels: {app: weights}
spec:
  terminationGracePeriodSeconds: 0
  tolerations: [{operator: Exists}]
  containers:
    - name: httpd
      image: localhost/weights:dev
      command: [httpd, -f, -v, -p, "8080", -h, /weights]
      readinessProbe:
        tcpSocket: {port: 8080}
        periodSeconds: 1
---
apiVersion: v1
kind: Service
metadata:
  name: weights
  namespace: default
spec:
  selector: {app: weights}
  ports: [{port: 80, targetPort: 8080}]

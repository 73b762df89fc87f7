# Headless, since a cluster IP would balance connections and leave all of a client's calls on one pod.
apiVersion: v1
kind: Service
metadata:
  name: trueloom-gate
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: trueloom-gate}
  ports:
    - {name: grpc, port: 7447, appProtocol: grpc}
    - {name: metrics, port: 9464, appProtocol: http}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trueloom-gate
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: trueloom-gate}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 7447}]
      from:
        - podSelector:
            matchLabels: {trueloom-client: "true"}
        - namespaceSelector:
            matchLabels: {trueloom-client: "true"}
    - ports: [{port: 9464}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
  egress:
    - ports: [{port: 7447}]
      to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: trueloom-retry}
    - ports: [{port: 53, protocol: UDP}, {port: 53}]
    # An OTLP collector in the cluster.
    - ports: [{port: 4317}, {port: 4318}]
      to:
        - namespaceSelector: {}

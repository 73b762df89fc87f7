apiVersion: v1
kind: Service
metadata:
  name: trueloom-proxy
spec:
  selector: {app.kubernetes.io/name: trueloom-proxy}
  ports:
    - {name: http, port: 7448}
    - {name: metrics, port: 9464, appProtocol: http}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trueloom-proxy
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: trueloom-proxy}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 7448}]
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
            matchLabels: {app.kubernetes.io/part-of: trueloom}
    # The provider. Add the port of one that runs in the cluster.
    - ports: [{port: 443}]
    - ports: [{port: 53, protocol: UDP}, {port: 53}]
    # An OTLP collector in the cluster.
    - ports: [{port: 4317}, {port: 4318}]
      to:
        - namespaceSelector: {}

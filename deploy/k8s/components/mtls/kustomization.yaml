# Every service speaks TLS and demands a certificate, and the gate presents its own to retry.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: certificates.yaml
    target: {kind: Deployment, labelSelector: app.kubernetes.io/part-of=trueloom}

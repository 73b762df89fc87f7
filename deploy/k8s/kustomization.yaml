# The four services. docs/operations.md names the Secrets that they need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base

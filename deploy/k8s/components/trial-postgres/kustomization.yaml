# One PostgreSQL pod with no replica and no backup. For trying Trueloom, not for keeping data.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - postgres.yaml

# The proxy. Name its provider as TRUELOOM_UPSTREAM in the ConfigMap trueloom-settings.
# List it before the mtls component, which then covers it too.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - workload

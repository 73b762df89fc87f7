apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - network.yaml
  - scaling.yaml
labels:
  - includeTemplates: true
    pairs:
      app.kubernetes.io/name: trueloom-proxy
      app.kubernetes.io/part-of: trueloom

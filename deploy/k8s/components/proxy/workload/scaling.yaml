apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: trueloom-proxy
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: trueloom-proxy}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        # An event loop uses one core at most, so this is half of what a pod can do.
        target: {type: AverageValue, averageValue: 500m}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: trueloom-proxy
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: trueloom-proxy}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow

apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: trueloom-tailor
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: trueloom-tailor}
  minReplicas: 2
  # Each pod may hold 11 connections. Raise PostgreSQL's max_connections before raising this.
  maxReplicas: 3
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
  name: trueloom-tailor
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: trueloom-tailor}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow

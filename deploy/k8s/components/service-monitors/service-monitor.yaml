# Each Service becomes a job of its own name, which is what the alerts and the dashboard match.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: trueloom
  labels:
    app.kubernetes.io/part-of: trueloom
spec:
  selector:
    matchLabels: {app.kubernetes.io/part-of: trueloom}
  endpoints:
    - {port: metrics, interval: 30s}

apiVersion: v1
kind: ServiceAccount
metadata:
  name: trueloom-recall
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trueloom-recall
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: trueloom-recall}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  # Cluster DNS caches for up to 30 s. A new pod must be in it before an old one leaves.
  minReadySeconds: 30
  template:
    spec:
      serviceAccountName: trueloom-recall
      # Kubernetes' own variables for a Service named trueloom would be read as settings.
      enableServiceLinks: false
      # The drain's delay and timeout, and time to flush.
      terminationGracePeriodSeconds: 55
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: trueloom-recall}
      # Under a lock, so replicas may race. If it fails, the rollout stops and the old pods serve on.
      initContainers:
        - name: migrate
          image: trueloom
          args: [migrate, recall]
          envFrom:
            - configMapRef: {name: trueloom-settings, optional: true}
          env:
            - name: TRUELOOM_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: trueloom-database, key: url}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: server
          image: trueloom
          args: [serve, recall]
          envFrom:
            - configMapRef: {name: trueloom-settings, optional: true}
          env:
            - {name: TRUELOOM_HOST, value: 0.0.0.0}
            - {name: TRUELOOM_HEALTH_PORT, value: "7448"}
            - {name: TRUELOOM_KEYS_FILE, value: /etc/trueloom/keys/keys}
            - {name: TRUELOOM_DRAIN_DELAY_SECONDS, value: "5"}
            - {name: TRUELOOM_DRAIN_TIMEOUT_SECONDS, value: "35"}
            - name: TRUELOOM_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: trueloom-database, key: url}
          ports:
            - {name: grpc, containerPort: 7447}
            - {name: health, containerPort: 7448}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 7448, service: liveness}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            grpc: {port: 7448, service: liveness}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            grpc: {port: 7448}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 2
          # No CPU limit: throttling would stall every call in the process at once.
          resources:
            requests: {cpu: 150m, memory: 384Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /etc/trueloom/keys, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: keys
          secret: {secretName: trueloom-keys, defaultMode: 0440}
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}

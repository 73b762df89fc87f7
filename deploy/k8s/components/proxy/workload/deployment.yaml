apiVersion: v1
kind: ServiceAccount
metadata:
  name: trueloom-proxy
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trueloom-proxy
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: trueloom-proxy}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {trueloom-client: "true"}
    spec:
      serviceAccountName: trueloom-proxy
      # Kubernetes' own variables for a Service named trueloom would be read as settings.
      enableServiceLinks: false
      # The drain's delay and timeout, and time to flush.
      terminationGracePeriodSeconds: 140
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
            matchLabels: {app.kubernetes.io/name: trueloom-proxy}
      containers:
        - name: server
          image: trueloom
          args: [serve, proxy]
          envFrom:
            - configMapRef: {name: trueloom-settings, optional: true}
          env:
            - {name: TRUELOOM_HOST, value: 0.0.0.0}
            - {name: TRUELOOM_HTTP_PORT, value: "7448"}
            - {name: TRUELOOM_HEALTH_PORT, value: "7449"}
            - {name: TRUELOOM_KEYS_FILE, value: /etc/trueloom/keys/keys}
            - {name: TRUELOOM_DRAIN_DELAY_SECONDS, value: "5"}
            - {name: TRUELOOM_DRAIN_TIMEOUT_SECONDS, value: "120"}
            - {name: TRUELOOM_GATE_ADDRESS, value: "dns:///trueloom-gate:7447"}
            - {name: TRUELOOM_RETRY_ADDRESS, value: "dns:///trueloom-retry:7447"}
            - {name: TRUELOOM_TAILOR_ADDRESS, value: "dns:///trueloom-tailor:7447"}
            - {name: TRUELOOM_RECALL_ADDRESS, value: "dns:///trueloom-recall:7447"}
          ports:
            - {name: http, containerPort: 7448}
            - {name: health, containerPort: 7449}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {port: 7449, path: /healthz}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {port: 7449, path: /healthz}
            timeoutSeconds: 5
            failureThreshold: 6
          # It is ready without the four services, since it then fails open.
          readinessProbe:
            httpGet: {port: 7449, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 2
          # No CPU limit: throttling would stall every call in the process at once.
          resources:
            requests: {cpu: 400m, memory: 192Mi}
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

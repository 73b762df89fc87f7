apiVersion: v1
kind: ServiceAccount
metadata:
  name: trueloom-console
  labels: {app.kubernetes.io/name: trueloom-console, app.kubernetes.io/part-of: trueloom}
automountServiceAccountToken: false
---
# It keeps nothing and no turn waits for it, so one replica will do. Any number may run.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trueloom-console
  labels: {app.kubernetes.io/name: trueloom-console, app.kubernetes.io/part-of: trueloom}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: trueloom-console}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trueloom-console
        app.kubernetes.io/part-of: trueloom
        trueloom-client: "true"
    spec:
      serviceAccountName: trueloom-console
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: trueloom
          args: [serve, console]
          # Behind an Ingress, put its host name in TRUELOOM_CONSOLE_HOSTS there.
          envFrom:
            - configMapRef: {name: trueloom-settings, optional: true}
          env:
            - {name: TRUELOOM_HOST, value: 0.0.0.0}
            - {name: TRUELOOM_HTTP_PORT, value: "7448"}
            - {name: TRUELOOM_HEALTH_PORT, value: "7449"}
            - {name: TRUELOOM_KEYS_FILE, value: /etc/trueloom/keys/keys}
            - {name: TRUELOOM_DRAIN_DELAY_SECONDS, value: "5"}
            - {name: TRUELOOM_DRAIN_TIMEOUT_SECONDS, value: "20"}
            - {name: TRUELOOM_RETRY_ADDRESS, value: "dns:///trueloom-retry:7447"}
            - {name: TRUELOOM_TAILOR_ADDRESS, value: "dns:///trueloom-tailor:7447"}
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
          readinessProbe:
            httpGet: {port: 7449, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 384Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /etc/trueloom/keys, readOnly: true}
      volumes:
        - name: keys
          secret: {secretName: trueloom-keys, defaultMode: 0440}
---
apiVersion: v1
kind: Service
metadata:
  name: trueloom-console
  labels: {app.kubernetes.io/name: trueloom-console, app.kubernetes.io/part-of: trueloom}
spec:
  selector: {app.kubernetes.io/name: trueloom-console}
  ports:
    - {name: http, port: 7448}
    - {name: metrics, port: 9464, appProtocol: http}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trueloom-console
  labels: {app.kubernetes.io/name: trueloom-console, app.kubernetes.io/part-of: trueloom}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: trueloom-console}
  policyTypes: [Ingress, Egress]
  ingress:
    # Give this label to your ingress controller's namespace. `kubectl port-forward` needs none.
    - ports: [{port: 7448}]
      from:
        - namespaceSelector:
            matchLabels: {trueloom-console: "true"}
    - ports: [{port: 9464}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
  egress:
    - ports: [{port: 7447}]
      to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: trueloom-retry}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: trueloom-tailor}
    - ports: [{port: 53, protocol: UDP}, {port: 53}]
    # An OTLP collector in the cluster.
    - ports: [{port: 4317}, {port: 4318}]
      to:
        - namespaceSelector: {}

apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: trueloom-postgres
spec:
  serviceName: trueloom-postgres
  selector:
    matchLabels: {app.kubernetes.io/name: trueloom-postgres}
  template:
    metadata:
      labels: {app.kubernetes.io/name: trueloom-postgres}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgres
          image: pgvector/pgvector:0.8.1-pg17
          args:
            - --max_connections=200
            # An error's detail can quote a row, and with it a turn's text.
            - --log_error_verbosity=terse
          env:
            - {name: POSTGRES_USER, value: trueloom}
            - {name: PGDATA, value: /var/lib/postgresql/data/cluster}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: trueloom-database, key: password}
          ports:
            - {name: postgres, containerPort: 5432}
          readinessProbe:
            exec:
              command: [pg_isready, --host=127.0.0.1, --username=trueloom]
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: sockets, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: sockets, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: trueloom-postgres
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: trueloom-postgres}
  ports:
    - {name: postgres, port: 5432}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trueloom-postgres
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: trueloom-postgres}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 5432}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: trueloom}

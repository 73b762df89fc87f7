apiVersion: apps/v1
kind: Deployment
metadata:
  name: each-service
spec:
  template:
    spec:
      containers:
        - name: server
          env:
            - {name: TRUELOOM_TLS_CERT_FILE, value: /etc/trueloom/tls/tls.crt}
            - {name: TRUELOOM_TLS_KEY_FILE, value: /etc/trueloom/tls/tls.key}
            - {name: TRUELOOM_TLS_CLIENT_CA_FILE, value: /etc/trueloom/tls/ca.crt}
            - {name: TRUELOOM_TLS_CA_FILE, value: /etc/trueloom/tls/ca.crt}
          volumeMounts:
            - {name: tls, mountPath: /etc/trueloom/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: trueloom-tls, defaultMode: 0440}

# The Service of incident 5's operator, and its certificate. The setup has no cert-manager, so Tardy issues that.
apiVersion: v1
kind: Service
metadata: {namespace: operator, name: metrics}
spec:
  selector: {app: syncer}
  ports: [{port: 8443}]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {namespace: operator, name: serving-cert}
spec:
  secretName: serving-cert
  dnsNames: [metrics.operator.svc]
  issuerRef: {name: self-signed}

{{- $host := printf "%s.%s.svc" .Release.Name .Release.Namespace }}
{{- $certificate := genSelfSignedCertWithKey $host nil (list $host) 365 (genPrivateKey "ecdsa") }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-tls
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $certificate.Cert }}
  tls.key: {{ b64enc $certificate.Key }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {app: {{ .Release.Name }}}
  ports:
    - {port: 443, targetPort: https}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ .Release.Name }}
webhooks:
  - name: guests.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}, path: /default}
      caBundle: {{ b64enc $certificate.Cert }}
    objectSelector:
      matchExpressions: [{key: example.com/guest, operator: Exists}]
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}

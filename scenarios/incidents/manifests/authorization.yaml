apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.authorization.openshift.io}
spec:
  group: authorization.openshift.io
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: demo, name: authzapi}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: restrictor}
webhooks:
  - name: restrictions.example.com
    clientConfig: {service: {namespace: demo, name: restrictor}}
    rules: [{operations: [CREATE], apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], resources: [rolebindings]}]
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: demo}}
    sideEffects: None
    admissionReviewVersions: [v1]

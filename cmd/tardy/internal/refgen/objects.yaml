# The start of the scenarios from which the table of faults by cluster is made.
apiVersion: tardy/v1
kind: Scenario
name: example
setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: demo}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: ca, labels: {app: web}}, data: {ca.crt: trusted}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: demo, name: cert}}
  - {apiVersion: v1, kind: Service, metadata: {namespace: demo, name: web}, spec: {selector: {app: web}, ports: [{port: 443}]}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: demo, name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: web, image: web, volumeMounts: [{name: cert, mountPath: /cert}]}]
          volumes: [{name: cert, secret: {secretName: cert}}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: web}
    webhooks:
      - {name: validate.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: demo, name: web}}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {plural: widgets, kind: Widget}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]

# The webhook's certificate lasts an hour, and is renewed after 40 minutes. The flawed build never reads the new one.
apiVersion: tardy/v1
kind: Scenario
name: expiring-certificate
clock: skip
vars: {build: fixed}
setup:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: guard}
    webhooks:
      - name: guard.example.com
        admissionReviewVersions: [v1]
        sideEffects: None
        clientConfig: {service: {namespace: default, name: guard}}
        objectSelector: {matchLabels: {guarded: "yes"}}
        rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
operators:
  - name: guard
    run: [../../bin/tlsserver, "--build=${build}", "--port=${port:hook}", "--certs=${mounts}/guard-cert"]
    mounts: [{secret: default/guard-cert}]
    serves: [{service: default/guard, port: "${port:hook}", secret: default/guard-cert, lifetime: 1h}]
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: first, labels: {guarded: "yes"}}}
  - {name: an-hour, run: [sleep, "3660"], timeout: 2h}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: second, labels: {guarded: "yes"}}}

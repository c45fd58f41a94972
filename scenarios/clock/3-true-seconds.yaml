# Incident 3 with the real program's timers: pauses of 1, 2 and 4 s, a pass every 25 minutes, and a gate that waits for 20.
apiVersion: tardy/v1
kind: Scenario
name: true-seconds
clock: skip
vars: {build: fixed, poll: 2s}
setup:
  - ../incidents/manifests/operands.yaml
  - ../incidents/manifests/servicemonitors.yaml
  - ../incidents/manifests/release.yaml
  - ../incidents/manifests/authorization.yaml
operators:
  - name: authzapi
    run: [../../bin/authzapi, "--port=${port:api}", "--certs=${mounts}/authzapi-cert"]
    mounts: [{secret: demo/authzapi-cert}]
    serves: [{service: demo/authzapi, port: "${port:api}", secret: demo/authzapi-cert}]
  - name: restrictor
    run: [../../bin/restrictor, "--port=${port:hook}", "--certs=${mounts}/restrictor-cert"]
    mounts: [{secret: demo/restrictor-cert}]
    serves: [{service: demo/restrictor, port: "${port:hook}", secret: demo/restrictor-cert}]
  - name: applier
    run: [../../bin/applier, "--build=${build}", --payload=../incidents/manifests/payload.yaml, operator]
    ready: {object: serviceaccounts/demo/console}
steps:
  - name: install
    run: [../../bin/applier, "--build=${build}", --timeout=20m, "--poll=${poll}", gate]
    timeout: 21m
faults:
  - unserved: authorization.openshift.io/v1
    until: {log: "attempt 4: cannot apply RoleBinding", then: 2s..20s, atMost: 1m}
expect:
  - {object: rolebindings/demo/console}

# Incident 3 (Red Hat bug 1691513). Admission of a RoleBinding reads an aggregated API that is not served yet, and answers
# with a misleading 403. After four attempts the flawed applier waits for its next pass, 25 minutes away.
apiVersion: tardy/v1
kind: Scenario
name: unserved-authorization-api
labels: [incident-3]
vars: {build: fixed, vague: timeout}
setup: [manifests/operands.yaml, manifests/servicemonitors.yaml, manifests/release.yaml, manifests/authorization.yaml]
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
    run: [../../bin/applier, "--build=${build}", --payload=manifests/payload.yaml, --second=50ms, operator]
    ready: {object: serviceaccounts/demo/console}
steps:
  - name: install
    run: [../../bin/applier, "--build=${build}", "--vague=${vague}", "--timeout=${scaled:7s}", gate]
faults:
  - unserved: authorization.openshift.io/v1
    until: {log: "attempt 4: cannot apply RoleBinding", then: 100ms..1s, atMost: 30s}
expect:
  - {object: rolebindings/demo/console}
recoverWithin: 1s

# Incident 2a (Red Hat bug 1796965). The flawed copier stops at the first file that it cannot copy, so a service CA that
# the gate has no use for keeps the token away, and the gate blames the token.
apiVersion: tardy/v1
kind: Scenario
name: late-service-ca
labels: [incident-2, certs]
vars: {build: fixed}
setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: demo}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: service-ca}, data: {service-ca.crt: services}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: demo, name: recovery-client}, stringData: {token: abc}}
operators:
  - name: copier
    run: [../../bin/copier, "--build=${build}", "--to=${work}", operator]
    ready: {file: "${work}/ca.crt"}
steps:
  - name: init
    run: [../../bin/copier, "--to=${work}", "--timeout=${scaled:2s}", gate]
faults:
  - late: configmaps/demo/service-ca
    until: never
expect:
  - {file: "${work}/token", despiteFaults: true}
recoverWithin: 1s

# Incident 1 (Red Hat bug 1702104). The flawed operator launches its installer before the inputs exist, records the
# revision as failed and never tries again. Its gate says only that it timed out.
apiVersion: tardy/v1
kind: Scenario
name: late-client-ca
labels: [incident-1, certs]
vars: {build: fixed}
setup: [manifests/operands.yaml, manifests/installer.yaml]
operators:
  - name: installer
    run: [../../bin/installer, "--build=${build}", operator]
    serviceAccount: demo/installer
    ready: {log: caches synced}
steps:
  - name: bootstrap
    run: [../../bin/installer, "--build=${build}", "--timeout=${scaled:6s}", gate]
faults:
  - late: configmaps/demo/client-ca
expect:
  - {object: operands/demo/apiserver, cel: "self.status.revision == 1"}
recoverWithin: 1s

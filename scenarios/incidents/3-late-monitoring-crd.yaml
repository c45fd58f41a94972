# Incident 3 (Red Hat bug 1691513), its other half: a ServiceMonitor whose CRD is not served yet. Here the flawed gate
# gives a percentage, which helps no more than a timeout.
apiVersion: tardy/v1
kind: Scenario
name: late-monitoring-crd
labels: [incident-3]
vars: {build: fixed, vague: percent}
setup: [manifests/operands.yaml, manifests/servicemonitors.yaml, manifests/release.yaml]
operators:
  - name: applier
    run: [../../bin/applier, "--build=${build}", --payload=manifests/payload.yaml, --second=50ms, operator]
    ready: {object: serviceaccounts/demo/console}
steps:
  - name: install
    run: [../../bin/applier, "--build=${build}", "--vague=${vague}", "--timeout=${scaled:7s}", gate]
faults:
  - unserved: crd/servicemonitors.monitoring.coreos.com
    until: {log: "attempt 4: cannot apply ServiceMonitor", then: 100ms..1s, atMost: 30s}
expect:
  - {object: servicemonitors/demo/console}
recoverWithin: 1s

# Incident 2b (Red Hat bug 1796965). One valid configuration is enough, but the flawed gate stops at the first that it
# cannot get.
apiVersion: tardy/v1
kind: Scenario
name: first-config-late
labels: [incident-2]
vars: {build: fixed}
setup: [manifests/apiservers.yaml]
steps:
  - name: any-config
    run: [../../bin/configgate, "--build=${build}", "--timeout=${scaled:2s}"]
    outcome: succeeds
faults:
  - late: configmaps/demo/config-1
    until: never

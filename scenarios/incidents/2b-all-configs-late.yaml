# Incident 2b (Red Hat bug 1796965). With no configuration at all the gate must fail, naming each one that it asked for.
apiVersion: tardy/v1
kind: Scenario
name: all-configs-late
labels: [incident-2]
vars: {build: fixed}
setup: [manifests/apiservers.yaml]
steps:
  - name: any-config
    run: [../../bin/configgate, "--build=${build}", "--timeout=${scaled:1s}"]
faults:
  - reorder: [configmaps/demo/config-1, configmaps/demo/config-2, configmaps/demo/config-3]
    until: never

# A finding of Tardy's own, which upstream has not confirmed: when the object never comes, kubectl wait --for=create
# says only "timed out waiting for the condition".
apiVersion: tardy/v1
kind: Scenario
name: wait-for-create-is-vague
labels: [upstream, ours, kubectl]
vars: {kubectl: 1.34.3}
setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
steps:
  - name: wait
    run: ["../../bin/upstream/kubectl-${kubectl}/bin/kubectl", wait, --for=create, configmap/settings, --timeout=1s]
faults:
  - late: configmaps/default/settings
    until: never
knownFailure: [explains]

# https://github.com/kubernetes-sigs/metrics-server/issues/376
# kubectl api-resources fails while any API is unserved. --set kubectl=1.24.3 shows it; 1.31.4 and 1.34.3 pass.
apiVersion: tardy/v1
kind: Scenario
name: api-resources
labels: [upstream, kubectl]
vars: {kubectl: 1.34.3}
steps:
  - name: list
    run: ["../../bin/upstream/kubectl-${kubectl}/bin/kubectl", api-resources]
    outcome: succeeds
faults:
  - unserved: metrics.k8s.io/v1beta1
    until: never

# https://github.com/kubernetes/kubernetes/issues/66689
# A pod that is created right after its namespace is refused, since the default ServiceAccount is not there yet.
apiVersion: tardy/v1
kind: Scenario
name: pod-before-default-account
labels: [upstream, kubectl]
vars: {kubectl: 1.34.3}
steps:
  - name: create
    run: ["../../bin/upstream/kubectl-${kubectl}/bin/kubectl", create, --filename, manifests/namespace-and-pod.yaml]
faults:
  - late: serviceaccounts/fresh/default
knownFailure: [converges]

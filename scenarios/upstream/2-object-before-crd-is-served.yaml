# https://github.com/kubernetes/kubectl/issues/1117
# kubectl apply returns before a CRD is served, so applying its object next finds no such kind.
apiVersion: tardy/v1
kind: Scenario
name: object-before-crd-is-served
labels: [upstream, kubectl]
vars: {kubectl: 1.34.3}
steps:
  - name: crd
    run: ["../../bin/upstream/kubectl-${kubectl}/bin/kubectl", apply, --filename, manifests/crd.yaml]
  - name: object
    run: ["../../bin/upstream/kubectl-${kubectl}/bin/kubectl", apply, --filename, manifests/widget.yaml]
faults:
  - unserved: crd/widgets.example.com
    until: {step: object}
knownFailure: [converges]

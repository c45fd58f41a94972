# https://github.com/kubernetes-sigs/metrics-server/issues/376
# An empty namespace stays Terminating while an unrelated API is unserved. Its conditions do say why.
apiVersion: tardy/v1
kind: Scenario
name: namespace-stays-terminating
labels: [upstream, controller-manager]
vars: {kubernetes: 1.34.3}
cluster: {controllers: []}
operators:
  - name: namespaces
    run: exec ../../bin/upstream/kubernetes-${kubernetes}/bin/kube-controller-manager --kubeconfig "$KUBECONFIG"
      --controllers=namespace --leader-elect=false --secure-port=0
    ready: {request: {verb: watch, resource: namespaces}}
setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: empty}}
steps:
  - delete: namespaces/empty
faults:
  - unserved: metrics.k8s.io/v1beta1
    until: never
expect:
  - {object: namespaces/empty, absent: true, despiteFaults: true}
# The controller leaves a deleted namespace alone for its first 5 s.
recoverWithin: 12s
explainWithin: 8s
knownFailure: [converges]

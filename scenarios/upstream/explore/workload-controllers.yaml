apiVersion: tardy/v1
kind: Scenario
name: workload-controllers
labels: [upstream, clean]
vars: {kubernetes: 1.34.3}
cluster: {controllers: []}
operators:
  - name: controllers
    run: exec ../../../bin/upstream/kubernetes-${kubernetes}/bin/kube-controller-manager --kubeconfig "$KUBECONFIG"
      --controllers=deployment,replicaset,statefulset,endpointslice --leader-elect=false --secure-port=0
    ready: {request: {verb: watch, resource: pods}}
setup:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
steps:
  - apply: ../chart/templates/deployment.yaml
  - apply: {apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {selector: {app: shop}, ports: [{port: 80}]}}

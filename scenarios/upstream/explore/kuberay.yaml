apiVersion: tardy/v1
kind: Scenario
name: kuberay
labels: [upstream, clean]
setup: [../../../bin/upstream/kuberay-1.5.0/crds]
operators:
  - name: kuberay
    run: [../../../bin/upstream/kuberay-1.5.0/bin/ray-operator, --enable-leader-election=false, --metrics-addr=0, --health-probe-bind-address=0]
    ready: {log: Starting workers}
steps:
  - apply:
      apiVersion: ray.io/v1
      kind: RayCluster
      metadata: {name: small}
      spec:
        headGroupSpec:
          rayStartParams: {}
          template: {spec: {containers: [{name: head, image: ray}]}}
        workerGroupSpecs:
          - groupName: workers
            replicas: 1
            minReplicas: 1
            maxReplicas: 1
            rayStartParams: {}
            template: {spec: {containers: [{name: worker, image: ray}]}}

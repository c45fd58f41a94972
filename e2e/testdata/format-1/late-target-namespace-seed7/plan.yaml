# The plan of late-target-namespace for seed 7. It runs as it is, and the same for any seed.
apiVersion: tardy/v1
kind: Scenario
name: late-target-namespace
labels: [incident-5, certs]
dir: scenarios/incidents
cluster:
  type: embedded
  kubernetes: 1.34.3
  controllers: [clusterrole-aggregation, cronjob, daemonset, deployment, endpoint, endpointslice, garbagecollector, job, namespace, pv-protection, pvc-protection, replicaset, resourcequota, root-ca-cert-publisher, serviceaccount, serviceaccount-token, statefulset]
  kubelet: true
timeout: 2m0s
recoverWithin: 5s
explainWithin: 2s
settle: 1s
setup:
  - manifests/operands.yaml
  - apiVersion: v1
    kind: Namespace
    metadata:
      name: operator
  - apiVersion: v1
    kind: Namespace
    metadata:
      name: apiserver
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: client-ca
      namespace: operator
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: etcd-serving-ca
      namespace: operator
  - apiVersion: v1
    kind: Secret
    metadata:
      name: etcd-client
      namespace: operator
  - apiVersion: fixtures.example.com/v1
    kind: Operand
    metadata:
      name: apiserver
      namespace: operator
    spec:
      revision: 1
operators:
  - name: syncer
    run:
      - ../../bin/syncer
      - --build=fixed
      - --certs=${mounts}/serving-cert
      - --metrics=127.0.0.1:${port:metrics}
    mounts:
      - secret: operator/serving-cert
        at: serving-cert
        optional: true
    serves:
      - service: operator/metrics
        port: ${port:metrics}
        secret: operator/serving-cert
    ready:
      log: sync finished
faults:
  - late: secrets/operator/serving-cert
    until: {log: sync finished.*certificateMounted=false, then: 481ms, atMost: 30s}
  - late: namespaces/apiserver
    until: {log: sync finished.*certificateMounted=true, then: 617ms, atMost: 30s}
  - rotate: operator/serving-cert
    from: {object: secrets/apiserver/etcd-client}
expect:
  - object: configmaps/apiserver/client-ca
  - object: configmaps/apiserver/etcd-serving-ca
  - object: secrets/apiserver/etcd-client
  - tls: operator/metrics
    secret: operator/serving-cert

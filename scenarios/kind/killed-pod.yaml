apiVersion: tardy/v1
kind: Scenario
name: killed-pod
description: A pod cannot start without a late ConfigMap, has a write rejected, and is killed after another.
labels: [kind]
cluster: {type: kind, images: ["tardy.invalid/syncer:test"]}
timeout: 4m
setup:
  - ../incidents/manifests/operands.yaml
  - manifests/syncer.yaml
  - {apiVersion: v1, kind: Namespace, metadata: {name: operator}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: apiserver}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: build}, data: {BUILD: fixed, RENEW: "${scaled:10s}"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: client-ca}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: etcd-serving-ca}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: operator, name: etcd-client}}
  - {apiVersion: fixtures.example.com/v1, kind: Operand, metadata: {namespace: operator, name: apiserver}, spec: {revision: 1}}
operators:
  - {name: syncer, workload: deployments/operator/syncer}
faults:
  - late: configmaps/operator/build
    until: {objects: pods/operator, cel: "items.exists(p, p.status.containerStatuses[0].state.waiting.reason == 'CreateContainerConfigError')", atMost: 1m}
  - reject: {program: syncer, verb: create, resource: configmaps, name: client-ca}
  - kill: syncer
    from: {response: {verb: create, resource: configmaps, name: etcd-serving-ca}}
expect:
  - {object: configmaps/apiserver/client-ca}
  - {object: secrets/apiserver/etcd-client}
# A new leader waits 15 s for the lease of the one that was killed.
recoverWithin: 1m

# Incident 5 with its operator as a real pod. `make test-kind` builds the image.
apiVersion: tardy/v1
kind: Scenario
name: late-target-namespace-in-a-pod
labels: [incident-5, certs, kind]
vars: {build: fixed}
cluster: {type: kind, images: ["tardy.invalid/syncer:test"]}
timeout: 6m
setup:
  - ../incidents/manifests/operands.yaml
  - manifests/syncer.yaml
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: build}, data: {BUILD: "${build}", RENEW: "${scaled:10s}"}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: operator}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: apiserver}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: client-ca}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: etcd-serving-ca}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: operator, name: etcd-client}}
  - {apiVersion: fixtures.example.com/v1, kind: Operand, metadata: {namespace: operator, name: apiserver}, spec: {revision: 1}}
operators:
  - name: syncer
    workload: deployments/operator/syncer
    serves: [{service: operator/metrics, port: "8443", secret: operator/serving-cert}]
    ready: {log: sync finished}
faults:
  - late: secrets/operator/serving-cert
    until: {log: "sync finished.*certificateMounted=false", then: 0s..500ms, atMost: 3m}
  # It arrives after the restart, which would otherwise redo the writes.
  - late: namespaces/apiserver
    until: {log: "sync finished.*certificateMounted=true", then: 100ms..1s, atMost: 3m}
  - rotate: operator/serving-cert
    from: {object: secrets/apiserver/etcd-client}
expect:
  - {object: configmaps/apiserver/client-ca}
  - {object: configmaps/apiserver/etcd-serving-ca}
  - {object: secrets/apiserver/etcd-client}
  - {tls: operator/metrics, secret: operator/serving-cert}
# The kubelet's back-off before a second restart is 10 s, and up to 10 s more.
recoverWithin: 30s

# Incident 5 in a pod. Its container exits when the mounted certificate appears, and again when that rotates, and the
# kubelet restarts it. The fixed build must pass. The flawed build never retries the writes that failed.
apiVersion: tardy/v1
kind: Scenario
name: certificate-in-a-pod
labels: [incident-5, certs]
vars: {build: fixed}
setup:
  - ../incidents/manifests/operands.yaml
  - ../kind/manifests/syncer.yaml
  - manifests/metrics.yaml
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: build}, data: {BUILD: "${build}", RENEW: "${scaled:10s}"}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: operator}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: apiserver}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: client-ca}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: etcd-serving-ca}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: operator, name: etcd-client}}
  - {apiVersion: fixtures.example.com/v1, kind: Operand, metadata: {namespace: operator, name: apiserver}, spec: {revision: 1}}
images:
  tardy.invalid/syncer: ../../bin/syncer
faults:
  - late: secrets/operator/serving-cert
    until: {log: "sync finished.*certificateMounted=false", then: 0s..500ms, atMost: 1m}
  # It arrives after the restart, which would otherwise redo the writes.
  - late: namespaces/apiserver
    until: {log: "sync finished.*certificateMounted=true", then: 100ms..1s, atMost: 1m}
  - rotate: operator/serving-cert
    from: {object: secrets/apiserver/etcd-client}
expect:
  - {object: configmaps/apiserver/client-ca}
  - {object: configmaps/apiserver/etcd-serving-ca}
  - {object: secrets/apiserver/etcd-client}
  - {tls: operator/metrics, secret: operator/serving-cert}
recoverWithin: 5s

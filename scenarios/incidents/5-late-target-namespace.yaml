# Incident 5 (Red Hat bug 1740301), which was not a bug. The operator warns of a missing namespace, then its certificate
# appears and it dies with "leaderelection lost", and later again when that rotates. The fixed build must pass.
# The flawed build never retries the writes that failed.
apiVersion: tardy/v1
kind: Scenario
name: late-target-namespace
labels: [incident-5, certs]
vars: {build: fixed}
setup:
  - manifests/operands.yaml
  - {apiVersion: v1, kind: Namespace, metadata: {name: operator}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: apiserver}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: client-ca}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: etcd-serving-ca}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: operator, name: etcd-client}}
  - {apiVersion: fixtures.example.com/v1, kind: Operand, metadata: {namespace: operator, name: apiserver}, spec: {revision: 1}}
operators:
  - name: syncer
    run: [../../bin/syncer, "--build=${build}", "--certs=${mounts}/serving-cert", "--metrics=127.0.0.1:${port:metrics}",
      "--renew-deadline=${scaled:10s}"]
    mounts: [{secret: operator/serving-cert, optional: true}]
    serves: [{service: operator/metrics, port: "${port:metrics}", secret: operator/serving-cert}]
    ready: {log: sync finished}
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

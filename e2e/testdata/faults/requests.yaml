# The faults that act on one program. Each guard shows that the program did not see an Operand made under the fault.
# The kind suite runs this as it is, and with the workload that the operator replaces.
apiVersion: tardy/v1
kind: Scenario
name: requests
timeout: 6m
setup:
  - ../../../scenarios/incidents/manifests/operands.yaml
  - ../../../scenarios/kind/manifests/syncer.yaml
  - {apiVersion: v1, kind: Namespace, metadata: {name: operator}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: apiserver}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: build}, data: {BUILD: fixed, RENEW: "${scaled:10s}"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: client-ca}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: operator, name: etcd-serving-ca}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: operator, name: etcd-client}}
  - {apiVersion: fixtures.example.com/v1, kind: Operand, metadata: {namespace: operator, name: apiserver}}
operators:
  - {name: syncer, run: [../../../bin/syncer, "--certs=${work}", "--renew-deadline=${scaled:10s}"], replaces: deployments/operator/syncer}
steps:
  - {name: before-stale, wait: {object: secrets/apiserver/etcd-client}, timeout: 2m}
  - apply: {apiVersion: fixtures.example.com/v1, kind: Operand, metadata: {namespace: operator, name: stale}}
  - {name: stale, run: sleep 1, guards: [{requests: {name: stale}, cel: "count == 0"}]}
  - {name: before-pause, wait: {request: {name: stale}}, timeout: 1m}
  - apply: {apiVersion: fixtures.example.com/v1, kind: Operand, metadata: {namespace: operator, name: paused}}
  - {name: paused, run: sleep 1, guards: [{requests: {name: paused}, cel: "count == 0"}]}
  - {name: before-outage, wait: {request: {name: paused}}, timeout: 1m}
  - apply: {apiVersion: fixtures.example.com/v1, kind: Operand, metadata: {namespace: operator, name: cut-off}}
  - {name: cut-off, run: sleep 1, guards: [{requests: {name: cut-off}, cel: "count == 0"}]}
  - {name: before-expire, wait: {request: {name: cut-off}}, timeout: 1m}
  - {wait: {ended: kill}, timeout: 2m}
faults:
  - {unserved: crd/operands.fixtures.example.com, until: {missed: 1, atMost: 2m}}
  - {hold: {verb: get, resource: operands}, until: {missed: 1, then: 100ms, atMost: 2m}}
  - {reorder: [configmaps/operator/client-ca, configmaps/operator/etcd-serving-ca], until: {missed: 1, atMost: 2m}}
  # The operator names the namespace in an Event alone.
  - {late: namespaces/apiserver, until: {objects: events/operator, cel: "items.exists(e, e.message.matches('apiserver. not found'))", atMost: 2m}}
  - {delay: {verb: get, resource: secrets}, by: 100ms, until: {missed: 1, atMost: 2m}}
  - {reject: {verb: get, resource: secrets}}
  - {lose: {verb: create, resource: configmaps, name: etcd-serving-ca}}
  - {stale: {program: syncer, resource: operands}, from: {step: before-stale}, until: {step: stale}}
  - {pause: syncer, from: {step: before-pause}, until: {step: paused}}
  - {outage: syncer, from: {step: before-outage}, until: {step: cut-off}}
  - {name: expire, expire: {program: syncer, resource: operands}, from: {step: before-expire}, until: {missed: 1, atMost: 1m}}
  - do: [{apply: {apiVersion: fixtures.example.com/v1, kind: Operand, metadata: {namespace: operator, name: last}}}]
    from: {ended: expire}
  - {name: kill, kill: syncer, from: {request: {name: last}}}
expect:
  - {object: configmaps/apiserver/client-ca}
  - {object: configmaps/apiserver/etcd-serving-ca}
recoverWithin: 1m

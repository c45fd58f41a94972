# The plan of everything for seed 7. It runs as it is, and the same for any seed.
apiVersion: tardy/v1
kind: Scenario
name: everything
description: Every key.
labels: [certs]
dir: harness/internal/plan/testdata
cluster:
  type: embedded
  kubernetes: 1.33.4
  controllers: [garbagecollector, namespace]
  kubelet: true
timeout: 2m0s
recoverWithin: 10s
explainWithin: 3s
settle: 0s
setup:
  - manifests/
  - apiVersion: v1
    data:
      port: ${port:hook}
      "yes": "no"
    kind: ConfigMap
    metadata:
      name: demo
operators:
  - name: installer
    run:
      - ./installer
      - --build=fixed
      - --port=${port:hook}
    env:
      LOG_LEVEL: debug
      WORKERS: "2"
    serviceAccount: demo/installer
    mounts:
      - secret: demo/serving-cert
        at: cert
        optional: true
      - configMap: demo/settings
        at: settings
    serves:
      - service: demo/hook
        port: ${port:hook}
        secret: demo/serving-cert
    ready:
      log: caches synced
steps:
  - name: step-1
    apply: widget.yaml
    timeout: 30s
  - name: step-2
    patch:
      object: pods/demo/p
      subresource: status
      merge:
        status:
          phase: Succeeded
          reason: null
    timeout: 30s
  - name: step-3
    delete: configmaps/demo/old
    timeout: 30s
  - name: step-4
    wait:
      object: widgets/demo/w
      condition: Ready
      then: 993ms
    timeout: 30s
  - name: bootstrap
    run: ./wait-for-quorum.sh $HOME
    timeout: 30s
    retries: 1
    outcome: succeeds
    guards:
      - objects: members/demo
        selector: a=b
        cel: size(items) >= 3
faults:
  - name: ca
    late: configmaps/demo/client-ca
    until: {missed: 1, then: 262ms, atMost: 10s}
    mentions: client.ca
  - late:
      objects: secrets/demo
      selector: a=b
    until: {missed: 1, then: 604ms, atMost: 10s}
  - reorder:
      - cm/demo/a
      - cm/demo/b
      - cm/demo/d
      - cm/demo/c
    ordered: true
    gap: 13ms
    until: {missed: 1, then: 287ms, atMost: 10s}
  - unready:
      objects: pods/demo
    until: never
  - {unserved: metrics.k8s.io/v1beta1, from: {ended: ca}, until: {missed: 1, then: 113ms, atMost: 10s}}
  - unserved: crd/widgets.example.com
    until: {step: bootstrap, atMost: 23.798s}
  - webhookDown: hook.example.com
    until: {after: 1.764s}
  - rotate: demo/serving-cert
    ca: true
  - reject: {program: installer, verb: update, resource: pods, subresource: status, namespace: demo, name: p, nth: 2}
    code: 409
    message: stale
    times: 1
  - hold: {verb: get}
    from: {request: {verb: list}}
    until: {missed: 1, then: 812ms, atMost: 10s}
  - delay: {}
    by: 41ms
    until: {missed: 1, then: 332ms, atMost: 10s}
  - lose: {verb: create}
    times: 1
  - stale: {program: installer, resource: pods}
    until: {missed: 1, then: 527ms, atMost: 10s}
  - expire: {resource: pods}
    until: {missed: 1, then: 903ms, atMost: 10s}
  - outage: controller-manager
    until: {missed: 1, then: 537ms, atMost: 10s}
  - kill: bootstrap
    signal: TERM
    from: {response: {verb: create}}
  - pause: installer
    until: {after: 984ms}
  - kubeconfig: {program: bootstrap, broken: wrong-ca}
    until: never
  - {do: [{delete: cm/demo/a, timeout: 30s}]}
expect:
  - object: widgets/demo/w
    cel: self.status.revision == 2
  - file: ${work}/token
    despiteFaults: true
  - tls: demo/hook
    secret: demo/serving-cert
  - object: cm/demo/old
    absent: true
always:
  - requests: {verb: create}
    cel: count <= 1
judges:
  backs-off: false
knownFailure: [explains]

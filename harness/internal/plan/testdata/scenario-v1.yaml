# Every key of tardy/v1. This file must load in every later release: add a new sample instead of changing it.
apiVersion: tardy/v1
kind: Scenario
name: everything
description: Every key.
labels: [certs]
vars: {build: fixed}
dir: harness/internal/plan/testdata
cluster: {type: embedded, kubernetes: "1.33", controllers: [garbagecollector, namespace], kubelet: true}
timeout: 2m
recoverWithin: 10s
explainWithin: 3s
settle: 0s
setup:
  - manifests/
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: demo}, data: {"yes": "no", port: "${port:hook}"}}
operators:
  - name: installer
    run: [./installer, "--build=${build}", "--port=${port:hook}"]
    env: {LOG_LEVEL: debug, WORKERS: 2}
    serviceAccount: demo/installer
    mounts: [{secret: demo/serving-cert, at: cert, optional: true}, {configMap: demo/settings}]
    serves: [{service: demo/hook, port: "${port:hook}", secret: demo/serving-cert}]
    ready: {log: caches synced}
steps:
  - apply: widget.yaml
  - patch: {object: pods/demo/p, subresource: status, merge: {status: {phase: Succeeded, reason: null}}}
  - delete: configmaps/demo/old
  - wait: {object: widgets/demo/w, condition: Ready, then: 0s..1s}
  - name: bootstrap
    run: ./wait-for-quorum.sh $HOME
    timeout: 30s
    retries: 1
    outcome: succeeds
    guards: [{objects: members/demo, selector: a=b, cel: "size(items) >= 3"}]
faults:
  - {name: ca, late: configmaps/demo/client-ca, until: {missed: 1..3, then: 0s..2s}, mentions: client.ca}
  - late: {objects: secrets/demo, selector: a=b}
  - {reorder: [cm/demo/a, cm/demo/b, cm/demo/c, cm/demo/d], gap: 10ms..20ms}
  - {unready: {objects: pods/demo}, until: never}
  - {unserved: metrics.k8s.io/v1beta1, from: {ended: ca}}
  - {unserved: crd/widgets.example.com, until: {step: bootstrap, atMost: 20s..30s}}
  - {webhookDown: hook.example.com, until: {after: 1s..2s}}
  - {rotate: demo/serving-cert, ca: true}
  - {reject: {program: installer, verb: update, resource: pods, subresource: status, namespace: demo, name: p, nth: 1..9}, code: 409, message: stale, times: 1..5}
  - {hold: {verb: get}, from: {request: {verb: list}}}
  - {delay: {}, by: 10ms..90ms}
  - lose: {verb: create}
  - stale: {program: installer, resource: pods}
  - expire: {resource: pods}
  - outage: controller-manager
  - {kill: bootstrap, signal: TERM, from: {response: {verb: create}}}
  - pause: installer
  - kubeconfig: {program: bootstrap, broken: wrong-ca}
  - do: [{delete: cm/demo/a}]
expect:
  - {object: widgets/demo/w, cel: "self.status.revision == 2"}
  - {file: "${work}/token", despiteFaults: true}
  - {tls: demo/hook, secret: demo/serving-cert}
  - {object: cm/demo/old, absent: true}
always:
  - {requests: {verb: create}, cel: "count <= 1"}
judges: {backs-off: false}
knownFailure: [explains]

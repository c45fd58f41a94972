apiVersion: tardy/v1
kind: Scenario
name: leader
extends: base.yaml
setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: signs}, data: {lead: now}}
steps:
  - wait: {ended: kill}
faults:
  - {name: kill, kill: web, replica: leader}
---
apiVersion: tardy/v1
kind: Scenario
name: cut-off
extends: base.yaml
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: signs}, data: {ask: now}}
  - wait: {log: web-0 is cut off}
  - {name: both, wait: {log: web-1 gets through}}
faults:
  - {outage: web, replica: 0, until: {step: both, atMost: 2m}}
---
apiVersion: tardy/v1
kind: Scenario
name: evicted
images: {shell: host}
setup:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          terminationGracePeriodSeconds: 300
          containers: [{name: web, image: shell, command: [sh, -c, "trap 'echo stopping; exit' TERM; echo up; while :; do sleep 0.05; done"]}]
faults:
  - {evict: web, from: {log: up}, until: {log: up, atMost: 2m}}
---
apiVersion: tardy/v1
kind: Scenario
name: evicted-namesake
images: {shell: host}
setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: first}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: second}}
  - {apiVersion: v1, kind: Pod, metadata: {namespace: first, name: web-0}, spec: {containers: [{name: web, image: idle}]}}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {namespace: second, name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: web, image: shell, command: [sh, -c, "trap exit TERM; echo up; while :; do sleep 0.05; done"]}]
faults:
  - {evict: web, from: {log: up}}
expect:
  - {object: pods/first/web-0}

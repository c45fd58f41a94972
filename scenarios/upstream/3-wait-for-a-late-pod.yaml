# https://github.com/kubernetes/kubernetes/issues/83242
# kubectl wait does not wait for a pod to exist.
apiVersion: tardy/v1
kind: Scenario
name: wait-by-name
labels: [upstream, kubectl]
vars: {kubectl: 1.34.3}
setup:
  - {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
steps:
  - name: wait
    run: ["../../bin/upstream/kubectl-${kubectl}/bin/kubectl", wait, --for=condition=Ready, pod/web, --timeout=5s]
faults:
  - late: pods/default/web
knownFailure: [converges]
---
# By selector it does not say what it looked for, either.
apiVersion: tardy/v1
kind: Scenario
name: wait-by-selector
labels: [upstream, kubectl]
vars: {kubectl: 1.34.3}
setup:
  - {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
steps:
  - name: wait
    run: ["../../bin/upstream/kubectl-${kubectl}/bin/kubectl", wait, --for=condition=Ready, pod, --selector=app=web, --timeout=5s]
faults:
  - late: pods/default/web
knownFailure: [converges, explains]
---
# The remedy.
apiVersion: tardy/v1
kind: Scenario
name: wait-for-create-first
labels: [upstream, kubectl]
vars: {kubectl: 1.34.3}
setup:
  - {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
steps:
  - name: exists
    run: ["../../bin/upstream/kubectl-${kubectl}/bin/kubectl", wait, --for=create, pod/web, --timeout=20s]
  - name: ready
    run: ["../../bin/upstream/kubectl-${kubectl}/bin/kubectl", wait, --for=condition=Ready, pod/web, --timeout=20s]
faults:
  - late: pods/default/web

# One scenario for each excuse. Its two saved traces are of the values that its labels give for after: the first is
# inside the excuse's window, and the second just outside. record.sh makes them anew.
# It takes its time to shut down after SIGTERM, or exits long after it.
apiVersion: tardy/v1
kind: Scenario
name: killed
labels: [inside=20, outside=40]
vars: {after: "20"}
clock: skip
cluster: {controllers: []}
operators:
  - name: op
    run: |
      [ -e ${work}/ran ] && exec sleep 86400; touch ${work}/ran
      trap 'sleep ${after}; exit 1' TERM
      echo up; while :; do sleep 1; done
    ready: {log: up}
faults: [{kill: op, signal: TERM}]
steps: [{wait: {after: 1m}, timeout: 10m}]
---
# Its pod is deleted after 10 s, and it would exit by itself a little later or a little earlier.
apiVersion: tardy/v1
kind: Scenario
name: pod-ended
labels: [inside=12, outside=8]
vars: {after: "12"}
clock: skip
cluster: {controllers: []}
images: {tools: host}
setup:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: state, emptyDir: {}}]
      containers:
        - name: main
          image: tools
          volumeMounts: [{name: state, mountPath: /state}]
          command: [sh, -c, "[ -e /state/ran ] && exec sleep 86400; touch /state/ran; sleep ${after}; exit 1"]
steps: [{wait: {after: 10s}}, {delete: pods/default/web}, {wait: {after: 5s}}]
---
# It exits some time after its mount has changed.
apiVersion: tardy/v1
kind: Scenario
name: mount-changed
labels: [inside=80, outside=100]
vars: {after: "80"}
clock: skip
cluster: {controllers: []}
setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}}]
operators:
  - name: op
    run: |
      [ -e ${work}/ran ] && exec sleep 86400; touch ${work}/ran
      echo up; until [ -e ${mounts}/ca/k ]; do sleep 1; done; sleep ${after}
    mounts: [{configMap: default/ca}]
    ready: {log: up}
steps: [{patch: {object: configmaps/default/ca, merge: {data: {k: v}}}}, {wait: {after: 2m}, timeout: 10m}]
---
# A leader with a Lease of 15 s is cut off, and exits once it has not renewed that for some time.
apiVersion: tardy/v1
kind: Scenario
name: lost-lease
labels: [inside=10, outside=3]
vars: {after: "10"}
clock: skip
cluster: {controllers: []}
setup: [{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: leader}, spec: {leaseDurationSeconds: 15}}]
operators:
  - name: op
    run: |
      [ -e ${work}/ran ] && exec sleep 86400; touch ${work}/ran
      renew() { kubectl patch lease leader --type merge -p "{\"spec\": {\"leaseTransitions\": $(date +%s)}}" >/dev/null 2>&1; }
      renew; echo up; while sleep 1; renew; do :; done; sleep ${after}; exit 1
    ready: {log: up}
faults: [{outage: op, from: {log: up}, until: {after: 12s}}]
---
# It finds its ConfigMap missing, and exits with that message at once or long after the ConfigMap has come.
apiVersion: tardy/v1
kind: Scenario
name: said-why
labels: [inside=50, outside=70]
vars: {after: "50"}
clock: skip
cluster: {controllers: []}
setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}}]
operators:
  - name: op
    run: |
      [ -e ${work}/ran ] && exec sleep 86400; touch ${work}/ran
      said=$(kubectl get configmap ca 2>&1); sleep ${after}; echo "$said"; exit 1
faults: [{late: configmaps/default/ca, until: {missed: 1}}]
steps: [{wait: {after: 80s}, timeout: 10m}]
---
# It exits some time after its token was replaced, and the old one stops working after 10 s.
apiVersion: tardy/v1
kind: Scenario
name: new-credentials
labels: [inside=90, outside=110]
vars: {after: "90"}
clock: skip
cluster: {controllers: []}
operators:
  - name: op
    run: |
      [ -e ${work}/ran ] && exec sleep 86400; touch ${work}/ran
      echo up; sleep ${after}; exit 1
    inCluster: true
    ready: {log: up}
faults: [{rotateToken: op, until: {after: 10s}}]
steps: [{wait: {after: 2m}, timeout: 10m}]
---
# Its ConfigMap comes 10 s late, and its liveness probe starts to fail meanwhile or well after that.
apiVersion: tardy/v1
kind: Scenario
name: probed-under-fault
labels: [inside=5, outside=25]
vars: {after: "5"}
clock: skip
cluster: {controllers: []}
images: {tools: host}
setup:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: ca}}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: all}, subjects: [{kind: ServiceAccount, name: default, namespace: default}],
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: state, emptyDir: {}}]
      containers:
        - name: main
          image: tools
          volumeMounts: [{name: state, mountPath: /state}]
          command: [sh, -c, "rm -f /state/sick; [ -e /state/ran ] && exec sleep 86400; touch /state/ran; kubectl get configmap ca >/dev/null 2>&1; sleep ${after}; touch /state/sick; sleep 86400"]
          livenessProbe: {periodSeconds: 1, exec: {command: [test, '!', -e, /state/sick]}}
faults: [{late: configmaps/default/ca, until: {missed: 1, then: 10s}}]
steps: [{wait: {after: 40s}, timeout: 10m}]
---
# The database is Ready after 5 s, and its client crashes just after that or much later.
apiVersion: tardy/v1
kind: Scenario
name: dependency-away
labels: [inside=25, outside=45]
vars: {after: "25"}
clock: skip
cluster: {controllers: []}
images: {tools: host}
setup:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: database}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: state, emptyDir: {}}]
      containers:
        - name: main
          image: tools
          volumeMounts: [{name: state, mountPath: /state}]
          command: [sh, -c, "sleep 86400"]
          readinessProbe: {initialDelaySeconds: 5, periodSeconds: 60, exec: {command: ['true']}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: state, emptyDir: {}}]
      containers:
        - name: main
          image: tools
          volumeMounts: [{name: state, mountPath: /state}]
          command: [sh, -c, "[ -e /state/ran ] && exec sleep 86400; touch /state/ran; sleep ${after}; echo connection refused; exit 1"]
steps: [{wait: {after: 1m}, timeout: 10m}]
---
# A gate is held in its create until its timeout of 10 s, or hangs although the fault has ended.
apiVersion: tardy/v1
kind: Scenario
name: still-waiting
labels: [inside=12, outside=8]
vars: {after: "12"}
clock: skip
cluster: {controllers: []}
steps:
  - name: gate
    run: |
      kubectl create configmap ca; sleep 600
    timeout: 10s
faults: [{late: configmaps/default/ca, until: {missed: 1, then: "${after}s"}}]
---
# A gate fails with the words of its rejected create, soon or long after that.
apiVersion: tardy/v1
kind: Scenario
name: request-failed
labels: [inside=50, outside=70]
vars: {after: "50"}
clock: skip
cluster: {controllers: []}
steps:
  - name: gate
    run: |
      said=$(kubectl create configmap ca 2>&1); sleep ${after}; echo "$said"; exit 1
    timeout: 10m
faults: [{reject: {verb: create}}]
---
# A gate asks twice for a ConfigMap that is 10 s late, and gives up within a back-off of that or later.
apiVersion: tardy/v1
kind: Scenario
name: out-of-patience
labels: [inside=15, outside=25]
vars: {after: "15"}
clock: skip
cluster: {controllers: []}
setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}}]
steps:
  - name: gate
    run: |
      kubectl get configmap ca; sleep 1; kubectl get configmap ca; sleep ${after}; exit 1
faults: [{late: configmaps/default/ca, until: {missed: 1, then: 10s}}]
---
# A gate waits in vain for an operator that is paused for 10 s.
apiVersion: tardy/v1
kind: Scenario
name: operator-away
labels: [inside=15, outside=25]
vars: {after: "15"}
clock: skip
cluster: {controllers: []}
operators:
  - name: op
    run: |
      sleep 86400
steps:
  - name: gate
    run: |
      kubectl wait --for=create configmap/done --timeout=${after}s
faults: [{pause: op, until: {after: 10s}}]

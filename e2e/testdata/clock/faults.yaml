apiVersion: tardy/v1
kind: Scenario
name: paused-and-killed
clock: skip
operators:
  - {name: ticker, run: 'date +%s >> "${work}/starts"; while sleep 10; do date +%s >> "${work}/ticks"; done'}
steps:
  - timeout: 10m
    run: |
      sleep 300
      longest() { awk 'NR > 1 && $1 - last > most { most = $1 - last } { last = $1 } END { print most }' "$1"; }
      test "$(longest "${work}/ticks")" -ge 90 && test "$(longest "${work}/starts")" -ge 200
faults:
  - {pause: ticker, from: {after: 25s}, until: {after: 90s}}
  - {kill: ticker, from: {after: 200s}, until: {after: 20s}}
---
# A stock kubelet's times: a first probe after 30 s, and pauses of 0, 10 and 20 s between restarts.
apiVersion: tardy/v1
kind: Scenario
name: real-kubelet
clock: skip
backOff: 5m
images: {shell: host}
judges: {restarts: false}
setup:
  - apiVersion: v1
    kind: Pod
    metadata: {name: app}
    spec:
      containers:
        - name: app
          image: shell
          command: [sh, -c, "echo >> /state/runs; test `wc -l < /state/runs` -ge 4 && exec sleep 9999"]
          readinessProbe: {exec: {command: ["true"]}, initialDelaySeconds: 30}
          volumeMounts: [{name: state, mountPath: /state}]
      volumes: [{name: state, emptyDir: {}}]
expect:
  - object: pods/default/app
    cel: >-
      self.status.conditions.exists(c, c.type == "Ready" && c.status == "True" &&
      timestamp(c.lastTransitionTime) - timestamp(self.metadata.creationTimestamp) >= duration("59s"))

apiVersion: tardy/v1
kind: Scenario
name: processes
extends: base.yaml
recoverWithin: 5s
setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: outer}, data: {top: outside}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: inner}, data: {leaf: inside}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: nested}
    spec:
      restartPolicy: Never
      dnsConfig: {searches: [example.com], options: [{name: ndots, value: "2"}, {name: edns0}]}
      containers:
        - name: main
          image: shell
          command: [sh, -c, 'echo $(cat /config/top /config/deep/er/leaf /config/one); cat /etc/resolv.conf']
          volumeMounts: [{name: outer, mountPath: /config}, {name: inner, mountPath: /config/deep/er}, {name: inner, mountPath: /config/one, subPath: leaf}]
      volumes: [{name: outer, configMap: {name: outer}}, {name: inner, configMap: {name: inner}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: first}
    spec:
      restartPolicy: Never
      securityContext: {runAsUser: 7}
      containers:
        - name: main
          image: shell
          command: [sh, -c, 'exec > /dev/null 2>&1; trap "echo reloaded > /proc/1/fd/1; exit 0" HUP; touch /tmp/up; while :; do sleep 0.05; done']
          lifecycle: {postStart: {exec: {command: [sh, -c, 'until test -e /tmp/up; do sleep 0.05; done; echo hooked > /proc/1/fd/2; kill -USR1 1; kill -HUP 1']}}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: shared}
    spec:
      restartPolicy: Never
      shareProcessNamespace: true
      initContainers:
        - {name: leaves, image: shell, command: [sh, -c, 'setsid sleep 987 &']}
      containers:
        - {name: serves, image: shell, command: [sh, -c, 'trap "echo reloaded; exit 0" HUP; sleep 986 & wait']}
        - name: signals
          image: shell
          command: [sh, -c, 'until child=$(pgrep -xf "sleep 986"); do sleep 0.05; done; kill -HUP $(ps -o ppid= $child); ! pgrep -xf "sleep 987"']
  - apiVersion: v1
    kind: Pod
    metadata: {name: sidecars}
    spec:
      restartPolicy: Never
      initContainers:
        - name: a
          image: shell
          restartPolicy: Always
          command: [sh, -c, 'trap "echo after \$(ls /stopped); exit 0" TERM; touch /tmp/up; sleep 99 & wait']
          startupProbe: {exec: {command: [test, -e, /tmp/up]}}
          volumeMounts: [{name: stopped, mountPath: /stopped}]
        - name: b
          image: shell
          restartPolicy: Always
          command: [sh, -c, 'trap "sleep 0.3; touch /stopped/b; exit 0" TERM; touch /tmp/up; sleep 99 & wait']
          startupProbe: {exec: {command: [test, -e, /tmp/up]}}
          volumeMounts: [{name: stopped, mountPath: /stopped}]
      containers: [{name: main, image: shell, command: ["true"]}]
      volumes: [{name: stopped, emptyDir: {}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: groups}
    spec:
      restartPolicy: Never
      securityContext: {runAsUser: 5, runAsGroup: 6, fsGroup: 70, supplementalGroups: [6, 80]}
      containers: [{name: main, image: shell, command: [id, -G]}]
steps:
  - wait: {object: pods/default/nested, cel: &done "self.status.phase == 'Succeeded'"}
  - wait: {object: pods/default/first, cel: *done}
  - wait: {object: pods/default/shared, cel: *done}
  - wait: {object: pods/default/sidecars, cel: *done}
  - wait: {object: pods/default/groups, cel: *done}
---
apiVersion: tardy/v1
kind: Scenario
name: probes
extends: base.yaml
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: variable}
      spec:
        containers: [{name: main, image: shell, command: [sleep, "99"], env: [{name: FILE, value: /etc/hosts}], readinessProbe: {exec: {command: [test, -e, $(FILE)]}}}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: away}
      spec:
        containers: [{name: main, image: tool, args: [serve], readinessProbe: {httpGet: {port: 8080, path: "/redirect?to=http://example.com/file/absent"}}}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: redirected}
      spec:
        containers: [{name: main, image: tool, args: [serve], readinessProbe: {httpGet: {port: 8080, path: "/redirect?to=/file/absent"}}}]
  - {wait: {object: pods/default/variable, condition: Ready}, timeout: 10s}
  - {wait: {object: pods/default/away, condition: Ready}, timeout: 10s}
  - name: refused
    run: until kubectl get events | grep 'pod/redirected .*503'; do sleep 0.2; done; kubectl delete pod redirected variable
    timeout: 10s
---
# The program does not stop for SIGTERM, so only the probe's own grace period lets it be restarted in time.
apiVersion: tardy/v1
kind: Scenario
name: limits
extends: base.yaml
recoverWithin: 1s
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: stubborn}
      spec:
        restartPolicy: Never
        terminationGracePeriodSeconds: 600
        containers:
          - name: main
            image: shell
            command: [sh, -c, 'trap "" TERM; sleep 999']
            livenessProbe: {exec: {command: ["false"]}, periodSeconds: 1, failureThreshold: 1, terminationGracePeriodSeconds: 1}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: overdue}
      spec: {activeDeadlineSeconds: 1, containers: [{name: main, image: tool, args: [serve]}]}
  - {wait: {object: pods/default/overdue, cel: "self.status.phase == 'Failed' && self.status.reason == 'DeadlineExceeded'"}, timeout: 15s}
  - {wait: {object: pods/default/stubborn, cel: "self.status.phase == 'Failed'"}, timeout: 15s}
  - {name: after, run: echo both have ended}
---
apiVersion: tardy/v1
kind: Scenario
name: names
extends: base.yaml
setup:
  - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: web.default.svc.cluster.local}}
  - {apiVersion: v1, kind: Service, metadata: {name: outside}, spec: {type: ExternalName, externalName: example.com}}
  - {apiVersion: v1, kind: Service, metadata: {name: manual}, spec: {ports: [{port: 80}]}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 600
      containers:
        - name: web
          image: tool
          args: [serve]
          readinessProbe: {httpGet: {port: 8080}}
          lifecycle: {preStop: {sleep: {seconds: 600}}}
steps:
  - name: ask
    run: |
      ask() {
        kubectl run "$1" --image tool --restart Never -- get "$2"
        kubectl wait "pod/$1" --for 'jsonpath={.status.containerStatuses[0].state.terminated}' && kubectl logs "$1"
      }
      ask by-alias alias
      ask by-address "$(kubectl get pod web --output 'jsonpath={.status.podIP}' | tr . -).web:8080"
      kubectl delete pod web --wait=false
      ask meanwhile web
      kubectl delete pod web --force
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: lost}
      spec: {restartPolicy: Never, containers: [{name: main, image: shell, command: [sh, -c, 'getent hosts outside manual; true']}]}

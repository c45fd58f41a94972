apiVersion: tardy/v1
kind: Scenario
name: waiting
extends: base.yaml
setup:
  - {apiVersion: v1, kind: Secret, metadata: {name: mounted}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: variables}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: app}
    spec:
      containers:
        - {name: app, image: shell, command: [sleep, "999"], envFrom: [{configMapRef: {name: variables}}], volumeMounts: [{name: it, mountPath: /it}, {name: node, mountPath: /node}]}
        - {name: other, image: example.com/unmapped:1}
      volumes: [{name: it, secret: {secretName: mounted}}, {name: node, hostPath: {path: /}}]
steps:
  - name: describe
    run: |
      until kubectl describe pod app | grep FailedMount; do sleep 0.1; done
      echo seen the mount
      until kubectl get pod app | grep CreateContainerConfigError; do sleep 0.1; done
      echo seen the error
faults:
  - {late: secrets/default/mounted, until: {log: seen the mount, atMost: 1m}}
  - {late: configmaps/default/variables, until: {log: seen the error, atMost: 1m}}
---
apiVersion: tardy/v1
kind: Scenario
name: liveness
extends: base.yaml
setup:
  - apiVersion: v1
    kind: Pod
    metadata: {name: app}
    spec:
      containers:
        - name: app
          image: shell
          command: [sh, -c, "test -e /state/ran && touch /state/well; touch /state/ran; echo run with `ls /state`; exec sleep 999"]
          livenessProbe: {exec: {command: [ls, /state/well]}, periodSeconds: 1, failureThreshold: 1}
          volumeMounts: [{name: state, mountPath: /state}]
      volumes: [{name: state, emptyDir: {}}]
steps:
  - wait: {object: pods/default/app, cel: "self.status.containerStatuses[0].restartCount == 1"}
  - wait: {log: well}
  - {name: logs, run: 'echo "before: $(kubectl logs app --previous)"; until kubectl logs app --tail 1 | grep well; do sleep 0.1; done'}
---
apiVersion: tardy/v1
kind: Scenario
name: replicas
extends: base.yaml
setup:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: pair}
    spec:
      replicas: 2
      selector: {matchLabels: {app: pair}}
      template:
        metadata: {labels: {app: pair}}
        spec:
          containers:
            - {name: asks, image: shell, command: [sh, -c, "while :; do kubectl get --raw /readyz; echo; sleep 0.3; done"]}
            - {name: too, image: shell, command: [sh, -c, "kubectl get --raw /livez; exec sleep 999"]}
steps:
  - {name: warm, wait: {request: {program: pair/too, nth: 2}}}
faults:
  - {name: killing, kill: pair/too, from: {step: warm}}
  - {outage: pair, from: {step: warm}}
---
apiVersion: tardy/v1
kind: Scenario
name: job-fails
extends: base.yaml
setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: schema}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: view}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
    subjects: [{kind: ServiceAccount, namespace: default, name: default}]
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: migrate}
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers: [{name: migrate, image: shell, command: [sh, -c, "kubectl get configmap schema 2> /dev/null || { echo it did not work; exit 3; }"]}]
faults:
  - late: configmaps/default/schema
recoverWithin: 1s
---
apiVersion: tardy/v1
kind: Scenario
name: job-retries
extends: base.yaml
setup:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: migrate}
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers: [{name: migrate, image: shell, command: [sh, -c, "test -e /state/ran || { touch /state/ran; exit 1; }"], volumeMounts: [{name: state, mountPath: /state}]}]
          volumes: [{name: state, emptyDir: {}}]
expect:
  - {object: jobs/default/migrate, condition: Complete}
---
apiVersion: tardy/v1
kind: Scenario
name: never-recovers
extends: base.yaml
readyWithin: 2s
recoverWithin: 1s
setup:
  - apiVersion: v1
    kind: Pod
    metadata: {name: app}
    spec:
      containers: [{name: app, image: shell, command: [sh, -c, "echo cannot parse the flags; exit 2"], readinessProbe: {tcpSocket: {port: 80}}}]
---
apiVersion: tardy/v1
kind: Scenario
name: ready-too-soon
extends: base.yaml
setup:
  - {apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {selector: {app: hook}, ports: [{port: 443}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: hook, labels: {app: hook}}, spec: {containers: [{name: hook, image: shell, command: [sleep, "999"]}]}}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: hook}
    webhooks:
      - name: hook.example.com
        clientConfig: {service: {namespace: default, name: hook}}
        sideEffects: None
        admissionReviewVersions: [v1]
        rules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE]}]
steps:
  - {name: create, run: kubectl create secret generic new}

apiVersion: tardy/v1
kind: Scenario
name: network
extends: base.yaml
setup:
  - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: each}, spec: {clusterIP: None, selector: {app: web}}}
  - {apiVersion: v1, kind: Service, metadata: {name: empty}, spec: {selector: {app: none}, ports: [{port: 80}]}}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: web}
    spec:
      replicas: 2
      serviceName: each
      selector: {matchLabels: {app: web, set: web}}
      template:
        metadata: {labels: {app: web, set: web}}
        spec:
          containers:
            - name: web
              image: tool
              args: [serve]
              ports: [{name: http, containerPort: 8080}]
              startupProbe: {grpc: {port: 9090}}
              readinessProbe: {httpGet: {port: http}}
              livenessProbe: {tcpSocket: {port: 8080}}
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: gated, labels: {app: web}}
      spec:
        readinessGates: [{conditionType: example.com/open}]
        containers: [{name: web, image: tool, args: [serve], ports: [{name: http, containerPort: 8080}], readinessProbe: {tcpSocket: {port: http}}}]
  - wait: {object: pods/default/gated, condition: ContainersReady}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: client}
      spec:
        restartPolicy: Never
        containers:
          - name: client
            image: shell
            command: [sh, -c, 'for a in web web.default web.default.svc.cluster.local web-1.each:8080 empty example.com 127.0.0.1:8080 198.51.100.1; do /tool/podtool get $a; done; true']
            volumeMounts: [{name: tool, mountPath: /tool}]
        initContainers:
          - {name: copy, image: tool, command: [cp, ../../../bin/podtool, /tool], volumeMounts: [{name: tool, mountPath: /tool}]}
        volumes: [{name: tool, emptyDir: {}}]
  - wait: {object: pods/default/client, cel: "self.status.phase == 'Succeeded'"}
  - patch: {object: pods/default/gated, subresource: status, merge: {status: {conditions: [{type: example.com/open, status: "True"}]}}}
expect:
  - {object: pods/default/gated, condition: Ready}

images:
  shell: host
  tool: {run: [../../../bin/podtool], optional: true}
setup:
  - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web, labels: {app: web}}
    spec:
      containers: [{name: web, image: tool, args: [serve], readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}}]
steps:
  - wait: {object: pods/default/web, condition: Ready}
  # An init container calls web until that answers. Without a search list, each try is one lookup.
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: client}
      spec:
        restartPolicy: Never
        dnsPolicy: None
        dnsConfig: {nameservers: [10.96.0.10], options: [{name: timeout, value: "1"}, {name: attempts, value: "1"}]}
        initContainers:
          - {name: copy, image: tool, command: [cp, ../../../bin/podtool, /tool], volumeMounts: [{name: tool, mountPath: /tool}]}
          - name: call
            image: shell
            command: [sh, -c, 'until /tool/podtool get web.default.svc.cluster.local; do sleep 0.1; done']
            volumeMounts: [{name: tool, mountPath: /tool}]
        containers: [{name: main, image: shell, command: ["true"]}]
        volumes: [{name: tool, emptyDir: {}}]
  - wait: {object: pods/default/client, cel: "self.status.phase == 'Succeeded'"}

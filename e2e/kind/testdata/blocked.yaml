# Each object comes only once the real kubelet has complained of it.
apiVersion: tardy/v1
kind: Scenario
name: blocked
cluster: {type: kind, images: [../../../bin/static/backends.tar]}
timeout: 4m
setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: demo}}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {namespace: demo, name: restrictor}
    spec:
      selector: {matchLabels: {app: restrictor}}
      template:
        metadata: {labels: {app: restrictor}}
        spec:
          containers:
            - name: restrictor
              image: tardy.invalid/backends:test
              command: [/restrictor, --certs=/certs]
              volumeMounts: [{name: certs, mountPath: /certs}]
          volumes: [{name: certs, secret: {secretName: cert}}]
operators:
  - name: restrictor
    workload: statefulsets/demo/restrictor
    serves: [{service: demo/restrictor, port: "8443", secret: demo/cert}]
faults:
  - late: configmaps/demo/kube-root-ca.crt
    until: {objects: events/demo, cel: "items.exists(e, e.reason == 'FailedMount' && e.message.contains('kube-root-ca.crt'))", atMost: 1m}
  - late: secrets/demo/cert
    until: {objects: events/demo, cel: "items.exists(e, e.reason == 'FailedMount' && e.message.contains('secret'))", atMost: 1m}
expect:
  - {tls: demo/restrictor, secret: demo/cert}
recoverWithin: 1m

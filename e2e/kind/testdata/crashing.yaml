apiVersion: tardy/v1
kind: Scenario
name: crashing
cluster: {type: kind, images: [../../../bin/static/backends.tar]}
setup:
  - apiVersion: v1
    kind: Pod
    metadata: {name: restrictor}
    spec: {containers: [{name: restrictor, image: "tardy.invalid/backends:test", command: [/restrictor, nonsense]}]}
operators:
  - {name: restrictor, workload: pods/default/restrictor}
steps:
  - {wait: {object: pods/default/restrictor, cel: "self.status.containerStatuses[0].restartCount > 0"}, timeout: 1m}

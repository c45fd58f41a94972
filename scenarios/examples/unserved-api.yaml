apiVersion: tardy/v1
kind: Scenario
name: unserved-api
description: A script uses the metrics API, which is registered before its server is up.
labels: [example]
vars: {build: fixed}
steps:
  - name: use-metrics
    run: [./use-metrics.sh, "${build}"]
faults:
  - unserved: metrics.k8s.io/v1beta1
    until: {missed: 1, then: 2s..3s}

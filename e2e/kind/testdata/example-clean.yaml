# The manual's example, for explore. The fixed build has the manual's fix.
apiVersion: tardy/v1
kind: Scenario
name: example-clean
vars: {build: fixed}
setup: [{chart: ../../../example/chart}]
images:
  example.com/operator: ../../../bin/example-${build}
  nginx: [/bin/sleep, 1h]
steps:
  - apply: ../../../example/sample.yaml
restAfter: 2s
recoverWithin: 3s

# No race: helm installs a chart while an unrelated API is unserved. This guards against a false alarm.
apiVersion: tardy/v1
kind: Scenario
name: helm-beside-unserved-api
labels: [upstream, helm]
vars: {helm: 4.2.0}
steps:
  - name: install
    run: ["../../bin/upstream/helm-${helm}/bin/helm", install, shop, ./chart]
    outcome: succeeds
faults:
  - unserved: metrics.k8s.io/v1beta1
    until: never
expect:
  - {object: deployments/default/shop, despiteFaults: true}

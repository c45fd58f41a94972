# https://github.com/helm/helm/issues/10599
# Killed just after it has recorded a pending release, helm refuses to go on: "another operation is in progress".
apiVersion: tardy/v1
kind: Scenario
name: helm-killed-while-pending
labels: [upstream, helm]
vars: {helm: 4.2.0}
steps:
  - name: install
    run: ["../../bin/upstream/helm-${helm}/bin/helm", upgrade, --install, shop, ./chart]
faults:
  - kill: install
    from: {response: {verb: create, resource: secrets}}
knownFailure: [converges]

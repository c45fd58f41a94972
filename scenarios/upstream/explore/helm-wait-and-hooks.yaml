apiVersion: tardy/v1
kind: Scenario
name: helm-wait-and-hooks
labels: [upstream, clean]
vars: {helm: 4.2.0}
steps:
  - name: install
    run: ["../../../bin/upstream/helm-${helm}/bin/helm", upgrade, --install, shop, ../chart, --namespace=shop, --create-namespace, --wait, --timeout=5s]

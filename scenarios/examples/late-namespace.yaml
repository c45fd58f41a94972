apiVersion: tardy/v1
kind: Scenario
name: late-namespace
description: A script writes into a namespace that someone else creates.
labels: [example]
vars: {build: fixed}
setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
steps:
  - name: configure
    run: [./configure-shop.sh, "${build}"]
faults:
  - late: namespaces/shop
expect:
  - {object: configmaps/shop/settings, cel: "self.data.currency == 'EUR'"}
recoverWithin: 1s

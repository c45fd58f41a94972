# What the scenarios of the example chart share. It has no header, so it is not run by itself.
vars: {build: fixed}
setup:
  - chart: chart
    set: {build: "${build}"}
images:
  example.com/greeter: ../../bin/greeter
  busybox: host
steps:
  - apply: manifests/guest.yaml
expect:
  - {object: configmaps/default/guest-card, cel: "self.data.text == 'Hello, world'"}

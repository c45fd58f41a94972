# The flawed operator takes a ConfigMap that is late for one that is empty.
apiVersion: tardy/v1
kind: Scenario
name: late-settings
extends: greeter.yaml
faults:
  - late: configmaps/default/settings
recoverWithin: 3s

# The race that explore finds in the manual's example.
apiVersion: tardy/v1
kind: Scenario
name: example
extends: example-clean.yaml
faults:
  - late: configmaps/default/blog
    until: {log: cannot read the settings, atMost: 1m}
judges: {same-end: true}

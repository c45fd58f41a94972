apiVersion: tardy/v1
kind: Scenario
name: python-client
labels: [upstream, clean]
setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {colour: green}}
steps:
  - name: copy
    run: [../../../bin/upstream/python-34.1.0/bin/python, copier.py]

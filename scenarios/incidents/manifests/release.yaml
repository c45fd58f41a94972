apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: demo}}
  - apiVersion: fixtures.example.com/v1
    kind: Operand
    metadata: {namespace: demo, name: release}
    spec: {revision: 1}

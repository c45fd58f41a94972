apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: operands.fixtures.example.com}
spec:
  group: fixtures.example.com
  scope: Namespaced
  names: {plural: operands, kind: Operand}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}

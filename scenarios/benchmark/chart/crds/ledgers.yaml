apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ledgers.fixtures.example.com}
spec:
  group: fixtures.example.com
  names: {kind: Ledger, plural: ledgers}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [replicas, settings]
              properties:
                replicas: {type: integer, format: int32, minimum: 1}
                proxy: {type: boolean, default: false}
                image: {type: string, default: example.com/ledger-db}
                storage: {type: string, pattern: "^[0-9]+[MGT]i$", default: 1Gi}
                settings: {type: string, minLength: 1}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}

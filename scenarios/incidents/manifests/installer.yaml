apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: demo}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: client-ca}, data: {ca-bundle.crt: clients}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: aggregator-client-ca}, data: {ca-bundle.crt: proxies}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: demo, name: serving-cert}, stringData: {tls.crt: cert}}
  - apiVersion: fixtures.example.com/v1
    kind: Operand
    metadata: {namespace: demo, name: apiserver}
    spec: {revision: 1}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: demo, name: installer}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {namespace: demo, name: installer}
    rules:
      - {apiGroups: [""], resources: [configmaps, secrets, events], verbs: [get, create, patch]}
      - {apiGroups: [fixtures.example.com], resources: [operands, operands/status], verbs: [list, watch, patch]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {namespace: demo, name: installer}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: installer}
    subjects: [{kind: ServiceAccount, namespace: demo, name: installer}]

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: members.fixtures.example.com}
spec:
  group: fixtures.example.com
  scope: Namespaced
  names: {plural: members, kind: Member}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
{apiVersion: v1, kind: Namespace, metadata: {name: etcd}}
---
apiVersion: v1
kind: List
items:
  - {apiVersion: fixtures.example.com/v1, kind: Member, metadata: {namespace: etcd, name: bootstrap, labels: {role: bootstrap}}}
  - {apiVersion: fixtures.example.com/v1, kind: Member, metadata: {namespace: etcd, name: master-0, labels: {node: "0"}}}
  - {apiVersion: fixtures.example.com/v1, kind: Member, metadata: {namespace: etcd, name: master-1, labels: {node: "1"}}}
  - {apiVersion: fixtures.example.com/v1, kind: Member, metadata: {namespace: etcd, name: master-2, labels: {node: "2"}}}

# What the applier of incident 3 applies. It is not part of any setup.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: demo, name: console}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: demo, name: console}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, namespace: demo, name: console}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {namespace: demo, name: console}
spec: {endpoints: [{port: metrics}]}

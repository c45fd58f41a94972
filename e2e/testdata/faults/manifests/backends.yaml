apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: demo}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: demo, name: backend}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: backend}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
    subjects: [{kind: ServiceAccount, namespace: demo, name: backend}]
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {namespace: demo, name: authzapi}
    spec:
      selector: {matchLabels: {app: authzapi}}
      template:
        metadata: {labels: {app: authzapi}}
        spec:
          serviceAccountName: backend
          containers:
            - {name: authzapi, image: "tardy.invalid/backends:test", command: [/authzapi, --certs=/certs], volumeMounts: [{name: certs, mountPath: /certs}]}
          volumes: [{name: certs, secret: {secretName: authzapi-cert}}]
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: demo, name: restrictor}
    spec:
      serviceAccountName: backend
      containers:
        - {name: restrictor, image: "tardy.invalid/backends:test", command: [/restrictor, --certs=/certs], volumeMounts: [{name: certs, mountPath: /certs}]}
      volumes: [{name: certs, secret: {secretName: restrictor-cert}}]

# The operator of incident 5, as it would be deployed. Two of its flags come from the ConfigMap in the scenario.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: operator, name: syncer}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: syncer}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
    subjects: [{kind: ServiceAccount, namespace: operator, name: syncer}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: operator, name: syncer}
    spec:
      selector: {matchLabels: {app: syncer}}
      template:
        metadata: {labels: {app: syncer}}
        spec:
          serviceAccountName: syncer
          terminationGracePeriodSeconds: 1
          containers:
            - name: syncer
              image: tardy.invalid/syncer:test
              imagePullPolicy: Never
              command: [/syncer, --build=$(BUILD), --renew-deadline=$(RENEW), --certs=/certs, "--metrics=:8443"]
              envFrom: [{configMapRef: {name: build}}]
              volumeMounts: [{name: certs, mountPath: /certs}]
          volumes: [{name: certs, secret: {secretName: serving-cert, optional: true}}]

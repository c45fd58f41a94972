apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: demo}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: service-ca}, data: {service-ca.crt: services}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: demo, name: recovery-client}, stringData: {token: abc}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {namespace: demo, name: recovery}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
    subjects: [{kind: ServiceAccount, namespace: demo, name: default}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: demo, name: recovery}
    spec:
      selector: {matchLabels: {app: recovery}}
      template:
        metadata: {labels: {app: recovery}}
        spec:
          initContainers:
            - name: copier
              image: example.com/copier:1
              restartPolicy: Always
              args: [--build=$(BUILD), --to=/account, operator]
              envFrom: [{configMapRef: {name: build}}]
              volumeMounts: [{name: account, mountPath: /account}]
            - name: wait-for-token
              image: example.com/copier:1
              args: [--to=/account, --timeout=$(TIMEOUT), gate]
              envFrom: [{configMapRef: {name: build}}]
              volumeMounts: [{name: account, mountPath: /account}]
          containers:
            - name: controller
              image: busybox:1.37
              command: [sh, -c, test -s /account/token && sleep 86400]
              volumeMounts: [{name: account, mountPath: /account}]
          volumes: [{name: account, emptyDir: {}}]

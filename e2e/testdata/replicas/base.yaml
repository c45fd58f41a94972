images: {shell: host}
setup:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: web}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
    subjects: [{kind: ServiceAccount, namespace: default, name: default}]
  # The keys of the ConfigMap signs tell the second pod to lead, and each pod to ask the server once.
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          volumes: [{name: signs, configMap: {name: signs, optional: true}}]
          containers:
            - name: web
              image: shell
              volumeMounts: [{name: signs, mountPath: /signs}]
              command:
                - sh
                - -c
                - |
                  me=`cat /etc/hostname`
                  if test $me = web-1 && test -e /signs/lead; then
                    echo '{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "web"}}' | kubectl apply --server-side --validate=false -f -
                  fi
                  until test -e /signs/ask; do sleep 0.05; done
                  kubectl get --raw /version > /dev/null && echo $me gets through || echo $me is cut off
                  exec sleep 999

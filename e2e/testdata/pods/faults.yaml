apiVersion: tardy/v1
kind: Scenario
name: stages
extends: base.yaml
setup:
  - apiVersion: v1
    kind: Pod
    metadata: {name: app}
    spec:
      initContainers:
        - {name: fetch, image: shell, command: [echo, fetched]}
        - {name: unpack, image: shell, command: [echo, unpacked]}
      containers: [{name: app, image: shell, command: [sleep, "999"]}]
steps:
  - name: look
    run: |
      until kubectl get pod app | grep Init:0/2; do sleep 0.1; done
      echo seen the pull
      until kubectl get pod app | grep Init:1/2; do sleep 0.1; done
      echo seen the second
faults:
  - {unready: pods/default/app, at: pulling, until: {log: seen the pull, atMost: 1m}}
  - {unready: pods/default/app, at: init/unpack, until: {log: seen the second, atMost: 1m}}
---
apiVersion: tardy/v1
kind: Scenario
name: credentials
extends: base.yaml
setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: green}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: app}
    spec:
      containers:
        - name: app
          image: shell
          volumeMounts: [{name: settings, mountPath: /settings}]
          command:
            - sh
            - -c
            - |
              cd /var/run/secrets/kubernetes.io/serviceaccount
              token=`cat token` ca=`cat ca.crt`
              test -e /settings/colour || echo the key colour is missing
              until test -e /settings/colour; do sleep 0.1; done
              echo has the key
              while test "$token" = "`cat token`" || test "$ca" = "`cat ca.crt`"; do sleep 0.1; done
              echo has both
              until kubectl get --raw /api --server https://kubernetes.default --certificate-authority ca.crt --token "$token" 2>&1 | grep logged; do sleep 0.1; done
              kubectl get --raw /api >/dev/null && echo the new ones work
              exec sleep 999
      volumes: [{name: settings, configMap: {name: settings}}]
steps:
  - wait: {log: the new ones work}
faults:
  - {incomplete: configmaps/default/settings, fields: [/data/colour], until: {log: is missing, atMost: 1m}}
  - {name: ca, rotateCA: cluster, from: {log: has the key}, until: {log: has both, atMost: 1m}}
  - {rotateToken: app, from: {log: has the key}, until: {ended: ca, atMost: 1m}}

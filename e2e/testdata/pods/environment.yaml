apiVersion: tardy/v1
kind: Scenario
name: environment
extends: base.yaml
setup:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {COLOUR: red, SIZE: big}}
  - {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: opensesame}}
  - {apiVersion: v1, kind: Service, metadata: {name: my-db}, spec: {ports: [{name: sql, port: 5432}]}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: look, labels: {tier: front}}
    spec:
      restartPolicy: Never
      serviceAccountName: reader
      securityContext: {runAsUser: 1234, runAsGroup: 99}
      containers:
        - name: look
          image: shell
          resources: {limits: {memory: 64Mi}}
          envFrom: [{prefix: MY_, configMapRef: {name: settings}}]
          env:
            - {name: KEY, valueFrom: {secretKeyRef: {name: key, key: key}}}
            - {name: ABSENT, valueFrom: {secretKeyRef: {name: none, key: key, optional: true}}}
            - {name: TIER, valueFrom: {fieldRef: {fieldPath: "metadata.labels['tier']"}}}
            - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
            - {name: BOTH, value: $(MY_COLOUR)-$(TIER) $$(TIER) $(LATER)}
            - {name: LATER, value: late}
          command: [sh, -c]
          args:
            - |
              echo "arguments: $1"
              echo "variables: $BOTH, ${#KEY} ${ABSENT-unset} $MEMORY $MY_DB_SERVICE_PORT_SQL $IP"
              echo "user: `id -u`:`id -g` on `cat /etc/hostname` as `kubectl auth whoami -o 'jsonpath={.status.userInfo.username}'`"
              kubectl get secrets 2>&1
              echo "files: `ls /items/deep` `stat -Lc %a /items/deep/colour` `cat /etc/size` `cat /all/labels`" `ls /all`
              touch /items/new /usr/new 2>&1
              echo "last words" > /dev/termination-log
            - sh
            - in $(TIER).
          volumeMounts:
            - {name: items, mountPath: /items}
            - {name: settings, mountPath: /etc/size, subPath: SIZE}
            - {name: all, mountPath: /all}
      volumes:
        - {name: items, configMap: {name: settings, items: [{key: COLOUR, path: deep/colour, mode: 256}]}}
        - {name: settings, configMap: {name: settings}}
        - name: all
          projected:
            sources:
              - secret: {name: key}
              - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
expect:
  - {object: pods/default/look, cel: "self.status.containerStatuses[0].state.terminated.message == 'last words'"}
---
apiVersion: tardy/v1
kind: Scenario
name: order
extends: base.yaml
setup:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: red}}
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: disk}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: writer}
    spec:
      initContainers:
        - {name: first, image: shell, command: [sh, -c, echo first >> /disk/order], volumeMounts: [{name: disk, mountPath: /disk}]}
        - name: beside
          image: shell
          restartPolicy: Always
          command: [sh, -c, "trap 'echo beside-stops >> /disk/order; exit' TERM; echo beside >> /disk/order; sleep 999 & wait"]
          startupProbe: {exec: {command: [grep, beside, /disk/order]}}
          volumeMounts: [{name: disk, mountPath: /disk}]
        - {name: second, image: shell, command: [sh, -c, echo second >> /disk/order], volumeMounts: [{name: disk, mountPath: /disk}]}
      containers:
        - name: main
          image: shell
          command:
            - sh
            - -c
            - |
              trap 'echo main-stops >> /disk/order; exit' TERM
              echo main >> /disk/order
              until grep blue /settings/colour; do sleep 0.05; done
              echo "it is blue, and the copy is `cat /copy`"
              sleep 999 & wait
          lifecycle:
            postStart: {exec: {command: [sh, -c, "until grep main /disk/order; do sleep 0.05; done; echo post-start >> /disk/order"]}}
            preStop: {exec: {command: [sh, -c, echo pre-stop >> /disk/order]}}
          volumeMounts: [{name: disk, mountPath: /disk}, {name: settings, mountPath: /settings}, {name: settings, mountPath: /copy, subPath: colour}]
      volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}, {name: settings, configMap: {name: settings}}]
steps:
  - patch: {object: configmaps/default/settings, merge: {data: {colour: blue}}}
  - wait: {log: it is blue}
  - {name: delete, run: kubectl delete pod writer}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: reader}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: reader, image: shell, command: [xargs, -a, /disk/order], volumeMounts: [{name: disk, mountPath: /disk}]}]
            volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}]
expect:
  - {object: persistentvolumeclaims/default/disk, cel: "self.status.phase == 'Bound'"}

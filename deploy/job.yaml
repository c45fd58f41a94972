# One campaign in four pods. Each runs its own embedded control plane, and has no access to the cluster that runs it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tardy-results
spec:
  accessModes: [ReadWriteMany] # all the pods write to it, so name a storageClassName that allows that
  resources:
    requests: {storage: 10Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: tardy
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A finding must neither be tried again nor stop the other shards.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, fsGroup: 65532}
      containers:
        - name: tardy
          image: tardy:latest # built from the Dockerfile
          imagePullPolicy: IfNotPresent
          command:
            - /bin/sh
            - -c
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              exec tardy run scenarios/incidents --seed "$SEED" --seeds "$SEEDS" --shard "$shard/$SHARDS" --out "/results/$SEED/shard-$shard"
          env:
            - {name: SHARDS, value: "4"} # the same as completions
            - {name: SEED, value: "1"}
            - {name: SEEDS, value: "100"}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: results, mountPath: /results}]
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: tardy-results}

# The kubelet stops a container for its liveness probe, with no fault to excuse that.
apiVersion: tardy/v1
kind: Scenario
name: probed
setup:
  - apiVersion: v1
    kind: Pod
    metadata: {name: probed}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: runs, emptyDir: {}}]
      containers:
        - name: c
          image: tardy.invalid/shell
          command: [sh, -c, "test -e /runs/first && : > /runs/second; : > /runs/first; exec sleep 9999"]
          volumeMounts: [{name: runs, mountPath: /runs}]
          livenessProbe: {exec: {command: [sh, -c, test -e /runs/second]}, initialDelaySeconds: 5, periodSeconds: 5, timeoutSeconds: 60, failureThreshold: 1}
images:
  tardy.invalid/shell: ../../../bin/static/shell.tar
steps:
  - {wait: {object: pods/default/probed, cel: "self.status.containerStatuses[0].restartCount > 0"}, timeout: 1m}

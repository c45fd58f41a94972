# A gate makes a pod whose image a kubelet would pull, and that is held twice on its way. The other pod's image is nowhere.
apiVersion: tardy/v1
kind: Scenario
name: gates
setup:
  - {apiVersion: v1, kind: Pod, metadata: {name: idle}, spec: {containers: [{name: c, image: tardy.invalid/absent}]}}
images:
  tardy.invalid/shell: ../../../bin/static/shell.tar
steps:
  - name: make
    run: |
      kubectl run made --image-pull-policy Always --image "tardy.invalid/shell:1@sha256:$(printf %064d 0)" --command -- sh -c 'echo from the archive; exec sleep 9999'
  - wait: {object: pods/default/made, condition: Ready}
  - wait: {log: from the archive}
faults:
  - unready: pods/default/made
    at: unscheduled
  - unready: pods/default/made
always:
  - {objects: pods/default, cel: "items.all(p, p.status.phase != 'Failed')"}

# Incident 4 (OCPBUGS-33564). A member never joins, and the flawed gate exits 0 when its wait fails.
apiVersion: tardy/v1
kind: Scenario
name: late-member
labels: [incident-4]
vars: {build: fixed}
setup: [manifests/etcd.yaml]
steps:
  - name: quorum
    run: [../../bin/quorumgate, "--build=${build}", "--timeout=${scaled:500ms}"]
    guards: [{objects: members/etcd, selector: role!=bootstrap, cel: "size(items) >= 3"}]
faults:
  - late: {objects: members/etcd, selector: node=2}
    until: never

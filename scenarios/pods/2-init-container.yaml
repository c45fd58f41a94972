# Incident 2a in a pod. A sidecar copies the files, and an init container waits for the token. Under the flawed build
# a service CA that nobody needs keeps the token away, and the pod never starts.
apiVersion: tardy/v1
kind: Scenario
name: late-service-ca-in-a-pod
labels: [incident-2, certs]
vars: {build: fixed}
setup:
  - manifests/recovery.yaml
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: build}, data: {BUILD: "${build}", TIMEOUT: "${scaled:2s}"}}
images:
  example.com/copier: ../../bin/copier
  busybox: host
faults:
  - late: configmaps/demo/service-ca
    until: never
expect:
  - {object: deployments/demo/recovery, condition: Available, despiteFaults: true}
recoverWithin: 5s

# The faults that take a backend away from the API server.
# The kind suite runs this as it is, and with the workloads that the operators replace.
apiVersion: tardy/v1
kind: Scenario
name: backends
timeout: 4m
setup:
  - ../../../scenarios/incidents/manifests/authorization.yaml
  - manifests/backends.yaml
operators:
  - name: authzapi
    run: [../../../bin/authzapi, "--port=${port:api}", "--certs=${mounts}/authzapi-cert"]
    replaces: daemonsets/demo/authzapi
    mounts: [{secret: demo/authzapi-cert}]
    serves: [{service: demo/authzapi, port: "${port:api}", secret: demo/authzapi-cert}]
  - name: restrictor
    run: [../../../bin/restrictor, "--port=${port:hook}", "--certs=${mounts}/restrictor-cert"]
    replaces: pods/demo/restrictor
    mounts: [{secret: demo/restrictor-cert}]
    serves: [{service: demo/restrictor, port: "${port:hook}", secret: demo/restrictor-cert}]
steps:
  - {name: first, run: kubectl create rolebinding first -n demo --clusterrole view --user someone}
  - {name: no-hook, run: "kubectl create rolebinding refused -n demo --clusterrole view --user someone 2>&1 | grep 'failed calling webhook'"}
  - {name: second, run: kubectl create rolebinding second -n demo --clusterrole view --user someone}
  - {name: no-api, run: "kubectl get --raw /apis/authorization.openshift.io/v1 2>&1 | grep ServiceUnavailable"}
  - {name: third, run: kubectl create rolebinding third -n demo --clusterrole view --user someone}
faults:
  - {webhookDown: restrictor, from: {step: first}, until: {step: no-hook}}
  - {unserved: authorization.openshift.io/v1, from: {step: second}, until: {step: no-api}}
expect:
  - {objects: rolebindings/demo, cel: "size(items) == 3"}

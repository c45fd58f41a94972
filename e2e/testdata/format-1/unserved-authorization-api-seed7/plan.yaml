# The plan of unserved-authorization-api for seed 7. It runs as it is, and the same for any seed.
apiVersion: tardy/v1
kind: Scenario
name: unserved-authorization-api
labels: [incident-3]
dir: scenarios/incidents
cluster:
  type: embedded
  kubernetes: 1.34.3
  controllers: [clusterrole-aggregation, cronjob, daemonset, deployment, endpoint, endpointslice, garbagecollector, job, namespace, pv-protection, pvc-protection, replicaset, resourcequota, root-ca-cert-publisher, serviceaccount, serviceaccount-token, statefulset]
  kubelet: true
timeout: 2m0s
recoverWithin: 1s
explainWithin: 2s
settle: 1s
setup:
  - manifests/operands.yaml
  - manifests/servicemonitors.yaml
  - manifests/release.yaml
  - manifests/authorization.yaml
operators:
  - name: authzapi
    run:
      - ../../bin/authzapi
      - --port=${port:api}
      - --certs=${mounts}/authzapi-cert
    mounts:
      - secret: demo/authzapi-cert
        at: authzapi-cert
    serves:
      - service: demo/authzapi
        port: ${port:api}
        secret: demo/authzapi-cert
  - name: restrictor
    run:
      - ../../bin/restrictor
      - --port=${port:hook}
      - --certs=${mounts}/restrictor-cert
    mounts:
      - secret: demo/restrictor-cert
        at: restrictor-cert
    serves:
      - service: demo/restrictor
        port: ${port:hook}
        secret: demo/restrictor-cert
  - name: applier
    run:
      - ../../bin/applier
      - --build=flawed
      - --payload=manifests/payload.yaml
      - --second=50ms
      - operator
    ready:
      object: serviceaccounts/demo/console
steps:
  - name: install
    run:
      - ../../bin/applier
      - --build=flawed
      - --vague=timeout
      - --timeout=${scaled:7s}
      - gate
    timeout: 30s
faults:
  - unserved: authorization.openshift.io/v1
    until: {log: 'attempt 4: cannot apply RoleBinding', then: 191ms, atMost: 30s}
expect:
  - object: rolebindings.rbac.authorization.k8s.io/demo/console

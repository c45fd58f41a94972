# The first scenario leaves what is hard to remove, and the second fails if it finds any of it.
apiVersion: tardy/v1
kind: Scenario
name: litters
cluster: {type: kind, images: [../../../bin/static/backends.tar]}
timeout: 4m
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: stubborn}
      spec:
        terminationGracePeriodSeconds: 86400
        containers: [{name: restrictor, image: "tardy.invalid/backends:test", command: [/restrictor]}]
  - {wait: {object: pods/default/stubborn, cel: "self.status.phase == 'Running'"}, timeout: 1m}
  - name: freeze # so that it does not end when it is asked to
    run: |
      set -e
      set -- $(kubectl get pod stubborn --output 'jsonpath={.spec.nodeName} {.status.containerStatuses[0].containerID}')
      docker exec "$1" ctr --namespace k8s.io tasks kill --signal SIGSTOP "$(basename "$2")"
    timeout: 1m
  - name: litter
    run: |
      set -e
      kubectl label namespace default touched=yes
      kubectl delete clusterrole view
      kubectl create --validate=false --filename - <<END
      ---
      {apiVersion: v1, kind: Namespace, metadata: {name: stuck, finalizers: [example.com/never]}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: stuck, finalizers: [example.com/never]}}
      ---
      {apiVersion: v1, kind: Service, metadata: {name: fixed}, spec: {type: NodePort, clusterIP: 10.96.7.7, ports: [{port: 80, nodePort: 30007}]}}
      ---
      {apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {services: "0"}}}
      ---
      {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: closed},
        webhooks: [{name: closed.example.com, clientConfig: {service: {namespace: default, name: gone}}, sideEffects: None,
        admissionReviewVersions: [v1], rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [namespaces]}]}]}
      END
      kubectl delete --wait=false namespace stuck
    timeout: 1m
---
apiVersion: tardy/v1
kind: Scenario
name: finds-no-litter
cluster: {type: kind}
steps:
  - name: processes
    run: |
      set -e
      node=$(kubectl get nodes --output 'jsonpath={.items[0].metadata.name}')
      docker exec "$node" sh -c 'cat /proc/[0-9]*/comm 2>/dev/null; true' > ${work}/running
      grep -x kubelet ${work}/running
      ! grep -x restrictor ${work}/running
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: stuck}}
  - apply: {apiVersion: v1, kind: Service, metadata: {name: other}, spec: {type: NodePort, clusterIP: 10.96.7.7, ports: [{port: 80, nodePort: 30007}]}}
expect:
  - {object: clusterroles/view}
  - {object: namespaces/default, cel: "!('touched' in self.metadata.labels)"}
  - {object: namespaces/stuck, cel: "!has(self.metadata.finalizers)"}
  - {objects: configmaps/kube-system, cel: "items.all(c, c.metadata.name != 'stuck')"}
  - {objects: events/default, cel: "items.all(e, e.involvedObject.name != 'stubborn')"}

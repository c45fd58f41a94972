apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: demo}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: config-1}, data: {etcd: etcd-1}}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: demo, name: apiserver-1, labels: {revision: "1"}}
    spec: {containers: [{name: apiserver, image: apiserver, imagePullPolicy: Never}]}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: config-2}, data: {etcd: etcd-2}}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: demo, name: apiserver-2, labels: {revision: "2"}}
    spec: {containers: [{name: apiserver, image: apiserver, imagePullPolicy: Never}]}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: config-3}, data: {etcd: etcd-3}}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: demo, name: apiserver-3, labels: {revision: "3"}}
    spec: {containers: [{name: apiserver, image: apiserver, imagePullPolicy: Never}]}

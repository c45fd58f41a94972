apiVersion: v1
kind: Namespace
metadata: {name: fresh}
---
apiVersion: v1
kind: Pod
metadata: {namespace: fresh, name: web}
spec: {containers: [{name: web, image: web}]}

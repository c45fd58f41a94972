apiVersion: v1
kind: ConfigMap
metadata: {name: blog}
data: {image: "nginx:1.29"}
---
apiVersion: example.com/v1
kind: Site
metadata: {name: blog}

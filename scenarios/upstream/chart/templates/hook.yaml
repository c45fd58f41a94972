apiVersion: v1
kind: ConfigMap
metadata:
  name: before-shop
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
data: {prepared: "yes"}

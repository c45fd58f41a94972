# Work for the example chart's operator.
apiVersion: v1
kind: ConfigMap
metadata:
  name: guest
  labels: {example.com/guest: ""}

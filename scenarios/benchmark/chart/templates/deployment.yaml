apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      serviceAccountName: {{ .Release.Name }}
      securityContext: {runAsNonRoot: true, runAsUser: 65532}
      containers:
        - name: operator
          image: {{ .Values.image }}
          args:
            - --race={{ .Values.race }}
            - --namespace={{ .Release.Namespace }}
            - --account={{ .Release.Name }}
            - --revision={{ .Release.Revision }}
          env:
            # A streamed list is always fresh. With plain lists, the cache may begin in the past, as older clients' does.
            - {name: KUBE_FEATURE_WatchListClient, value: "false"}

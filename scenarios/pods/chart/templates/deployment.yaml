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
      initContainers:
        - name: copy-certificate
          image: busybox:1.37
          command: [sh, -c, cp /issued/tls.crt /issued/tls.key /certs]
          volumeMounts:
            - {name: issued, mountPath: /issued}
            - {name: certs, mountPath: /certs}
      containers:
        - name: greeter
          image: {{ .Values.image }}
          args: [--build={{ .Values.build }}, --namespace=$(NAMESPACE), --certs=/certs, serve]
          env:
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          ports:
            - {name: https, containerPort: 9443}
          readinessProbe:
            httpGet: {port: https, path: /ready, scheme: HTTPS}
          volumeMounts:
            - {name: certs, mountPath: /certs}
      volumes:
        - {name: issued, secret: {secretName: {{ .Release.Name }}-tls}}
        - {name: certs, emptyDir: {}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  greeting: {{ quote .Values.greeting }}

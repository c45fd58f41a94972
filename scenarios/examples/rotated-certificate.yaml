apiVersion: tardy/v1
kind: Scenario
name: rotated-certificate
description: A script publishes its mounted certificate, and has to restart when that rotates.
labels: [example, certs]
vars: {build: fixed}
setup:
  - {apiVersion: v1, kind: Secret, metadata: {name: serving-cert}, stringData: {tls.crt: first}}
operators:
  - name: publisher
    run: [./publish-certificate.sh, "${build}", "${mounts}/serving-cert/tls.crt"]
    mounts: [{secret: default/serving-cert}]
    ready: {log: published}
steps:
  - name: compare
    mounts: [{secret: default/serving-cert}]
    run: |
      until [ "$(kubectl get configmap published --output 'jsonpath={.data.tls\.crt}')" = "$(cat "${mounts}/serving-cert/tls.crt")" ]; do
        echo "the published certificate is not the current one"
        sleep 0.2
      done
    timeout: 8s
faults:
  - rotate: default/serving-cert
settle: 0s

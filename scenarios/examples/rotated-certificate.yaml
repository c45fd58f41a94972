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
faults:
  - rotate: default/serving-cert
expect:
  - {object: configmaps/default/published, cel: "self.data['tls.crt'].contains('BEGIN CERTIFICATE')"}
recoverWithin: 5s

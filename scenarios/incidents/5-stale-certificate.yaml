# The counterpart of incident 5: the flawed server does not restart, and keeps serving the certificate that it started with.
apiVersion: tardy/v1
kind: Scenario
name: stale-certificate
labels: [incident-5, certs]
vars: {build: fixed}
operators:
  - name: server
    run: [../../bin/tlsserver, "--build=${build}", "--port=${port:https}", "--certs=${mounts}/serving-cert"]
    mounts: [{secret: default/serving-cert}]
    serves: [{service: default/server, port: "${port:https}", secret: default/serving-cert}]
faults:
  - rotate: default/serving-cert
expect:
  - {tls: default/server, secret: default/serving-cert}
recoverWithin: 2s

apiVersion: tardy/v1
kind: Scenario
name: unreachable
extends: base.yaml
faults:
  - unreachable: default/web
    until: {log: connection refused, atMost: 2m}
---
apiVersion: tardy/v1
kind: Scenario
name: dns-down
extends: base.yaml
faults:
  - dnsDown: client
    until: {log: server misbehaving, atMost: 2m}
---
apiVersion: tardy/v1
kind: Scenario
name: dns-hangs
extends: base.yaml
faults:
  - dnsDown: client
    hangs: true
    until: {log: i/o timeout, atMost: 2m}
---
apiVersion: tardy/v1
kind: Scenario
name: late-name
extends: base.yaml
faults:
  - late: services/default/web
    until: {log: no such host, atMost: 2m}

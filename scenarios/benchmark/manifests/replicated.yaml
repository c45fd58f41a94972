apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: shop, name: tuning}
data: {connections: "100"}
---
apiVersion: fixtures.example.com/v1
kind: Ledger
metadata: {namespace: shop, name: orders}
spec: {replicas: 2, proxy: false, image: "example.com/ledger-db:1", storage: 1Gi, settings: tuning}

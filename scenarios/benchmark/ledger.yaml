# The benchmark for explore. It is correct as it is, and --set race=NAME gives it a flaw from fixtures/ledger/race.
apiVersion: tardy/v1
kind: Scenario
name: ledger
vars: {race: none, sample: sample}
setup:
  - chart: chart
    namespace: ledger-system
    set: {race: "${race}"}
images:
  example.com/ledger-operator: ../../bin/ledger
steps:
  - apply: manifests/${sample}.yaml

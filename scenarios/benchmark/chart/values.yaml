image: example.com/ledger-operator:0.1.0
# One leads, and the other stands by.
replicas: 2
# The name of a race in fixtures/ledger/race, or none.
race: none

apiVersion: v2
name: ledger
description: An operator for a small database, with races that can be switched on
version: 0.1.0

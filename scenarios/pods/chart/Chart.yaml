apiVersion: v2
name: greeter
description: A small operator with a webhook, an init container and a hook Job
version: 0.1.0

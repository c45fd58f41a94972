"""Waits for a colour in the ConfigMap default/source through the Python client's watch, and copies it."""

import sys

from kubernetes import client, config, watch
from urllib3.exceptions import HTTPError


def main() -> int:
    config.load_kube_config()
    core = client.CoreV1Api()
    for event in watch.Watch().stream(core.list_namespaced_config_map, "default", field_selector="metadata.name=source", timeout_seconds=5):
        if "colour" not in (event["object"].data or {}):
            continue
        copy = client.V1ConfigMap(metadata=client.V1ObjectMeta(name="copy"), data=event["object"].data)
        try:
            core.create_namespaced_config_map("default", copy)
        except client.ApiException as error:
            if error.status != 409:
                print(f"cannot create configmap copy: {error.status} {error.reason}", file=sys.stderr)
                return 1
        except HTTPError as error:
            print(f"cannot create configmap copy: {error}", file=sys.stderr)
            return 1
        return 0
    print("configmap source is still missing, or has no colour", file=sys.stderr)
    return 1


sys.exit(main())

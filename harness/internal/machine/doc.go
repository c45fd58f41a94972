package machine

// These notes are the entries for this package in docs/reference. Run make schema after changing one.

// ENV(`TARDY_CONTAINER_IMAGE`): The image for `--container`, in place of this machine's programs on Linux, and of `golang` on macOS.
// It needs `/bin/sh`, for kind `docker`, and for `go:` or on macOS `go`.

// LIMIT(when): `auto` takes a container for pods and `inCluster` where the machine cannot make their namespaces. On macOS it also does
// for a kind cluster that has to reach Tardy, and on amd64 for `clock: skip`. Then all the scenarios of the command run there. Go tests never do.

// LIMIT(rights): It runs as your user, with no capability and no way to gain one. Only for pods and `inCluster` are the engine's seccomp and AppArmor
// profiles and its masks in `/proc` lifted. If that is not enough, as on Ubuntu, it makes one user namespace with `SYS_ADMIN`, which Tardy and local
// programs keep only inside that. Only for kind does it get Docker's socket. Root keeps the engine's default capabilities.

// LIMIT(variables): It gets Tardy's environment, which the engine stores until the container is removed.

// LIMIT(files): On Linux it has all of the machine's folders but `/run`, `/dev`, `/proc` and `/sys`. With an image, as on macOS, it has your home, the
// checkout, the cache and the folders in the command line, which the engine has to share. An engine on another machine is refused.

// LIMIT(programs): With an image, gates and `host` have its tools and not yours, and an executable for macOS is refused. Docker's logins are not used there, so
// give a private image as an archive.

// LIMIT(network): It has the network of the engine's machine, which is the gateway of kind's nodes. kind needs Docker for that, and not podman. On macOS, use the
// embedded cluster of `tardy cluster` or `--pause-on-failure` through `docker exec`.

// LIMIT(debugging): `--debug` is refused, and the process ids that `--pause-on-failure` shows are the container's.

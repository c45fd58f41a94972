package assets

// These notes are the entries for this package in docs/reference/commands.md. Run make schema after changing one.

// ENV(`TARDY_ASSETS`, `KUBEBUILDER_ASSETS`): A folder with `kube-apiserver`, `kube-controller-manager` and `kubectl`, which are
// then used whatever their version. The second variable is ignored if its folder lacks one.

// ENV(`TARDY_CACHE`): The folder for binaries and images. The default is `tardy` in your user cache folder.

// ENV(`TARDY_RELEASE_URL`): A mirror of the official Kubernetes releases. Checksums are verified.

// ENV(`TARDY_OWN_KUBECTL`): If this is set, programs find the `kubectl` of the server's version before yours. Otherwise a trial
// gets a note if yours is more than one minor version from the server.

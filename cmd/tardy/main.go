// Tardy reproduces Kubernetes start-up races on purpose.
package main

import (
	"os"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/tardy/tardy/cmd/tardy/internal/cli"
	"github.com/tardy/tardy/cmd/tardy/internal/interrupt"
)

func main() {
	klog.SetLogger(logr.Discard()) // the streaming library would print each error that it has already sent to its client
	os.Exit(cli.Main(interrupt.Context(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

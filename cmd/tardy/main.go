// Tardy reproduces Kubernetes start-up races on purpose.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/tardy/tardy/cmd/tardy/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A second interrupt ends Tardy at once, and leaves its children to the watchdog.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Tardy reproduces Kubernetes start-up races on purpose.
package main

import (
	"os"

	"github.com/tardy/tardy/cmd/tardy/internal/cli"
	"github.com/tardy/tardy/cmd/tardy/internal/interrupt"
)

func main() {
	os.Exit(cli.Main(interrupt.Context(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/harness"
)

// assignments is --set. Unlike pflag's own map, it leaves commas and quotes in a value alone.
type assignments map[string]string

func (a assignments) String() string { return "" }
func (a assignments) Type() string   { return "NAME=VALUE" }

func (a assignments) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok || name == "" {
		return errors.New("write NAME=VALUE")
	}
	a[name] = value
	return nil
}

// count is a number from 1 up.
type count int

func (c *count) String() string { return strconv.Itoa(int(*c)) }
func (c *count) Type() string   { return "N" }

func (c *count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("give a whole number from 1 up")
	}
	*c = count(n)
	return nil
}

// clusterType is --cluster.
type clusterType struct{}

func (clusterType) String() string { return "embedded" }
func (clusterType) Type() string   { return "TYPE" }

func (c clusterType) Set(text string) error {
	if text != c.String() {
		return fmt.Errorf("this release runs only the %s cluster", c)
	}
	return nil
}

func kubernetesFlag(command *cobra.Command, version *string) {
	command.Flags().StringVar(version, "kubernetes", "", "the Kubernetes `VERSION`, such as 1.33 or 1.34.3")
}

// scenarioFlags are those that decide which scenarios are meant, and what they say.
func scenarioFlags(command *cobra.Command, options *harness.Options) {
	options.Set = map[string]string{}
	command.Flags().Var(assignments(options.Set), "set", "override one of the scenarios' vars; may be repeated")
	command.Flags().StringVar(&options.LabelFilter, "label-filter", "", "select scenarios by an `EXPR` over their labels and names, such as 'certs && !slow'")
	kubernetesFlag(command, &options.Kubernetes)
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
}

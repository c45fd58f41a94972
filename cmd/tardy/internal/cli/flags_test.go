package cli_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness"
)

func TestAMistakeInTheWordsExits2AndPointsToThatCommandsHelp(t *testing.T) {
	g := inFolder(t, nil)
	for line, message := range map[string]string{
		"run":                            "give a scenario file",
		"run . --sede 1":                 "unknown flag: --sede",
		"run . --seeds 0":                "from 1 up",
		"run . --parallel two":           "from 1 up",
		"run . --set build":              "write NAME=VALUE",
		"run . --image =host":            "write NAME=VALUE",
		"run . --cluster minikube":       "use one of embedded, kind, existing",
		"run . --clock fast":             "use one of real, skip",
		"explore s.yaml --budget 5":      "give a duration with its unit",
		"explore --timeout 0s -- true":   "give a duration with its unit",
		"explore ./bootstrap.sh install": "give one scenario, or put -- before the command",
		"replay a b":                     "give one trial's folder",
		"shrink":                         "give one trial's folder",
		"report":                         "give a folder of results",
		"validate":                       "give a scenario file",
		"validate --schema s.yaml":       `"s.yaml"`,
		"completion":                     "give one of bash",
		"completion bsh":                 "give one of bash",
	} {
		args := strings.Fields(line)
		said := And(ContainSubstring(message), HaveSuffix("Run 'tardy "+args[0]+" --help' for usage.\n"))
		g.Expect(tardy(t.Context(), args...)).To(And(HaveField("Status", 2), HaveField("Stdout", ""), HaveField("Stderr", said)), line)
	}
	g.Expect(tardy(t.Context(), "rnu")).To(And(HaveField("Status", 2), HaveField("Stderr", ContainSubstring("Did you mean this?\n\trun"))))
}

func TestAMistakeInWhatTheWordsNameExits2WithNoWordOfUsage(t *testing.T) {
	g := inFolder(t, map[string]string{"mine/result.json": "{}"})
	for line, message := range map[string]string{
		"run gone.yaml":              "gone.yaml: no such file",
		"run gone\x1b[2J.yaml":       `gone\x1b[2J.yaml`,
		"run . --set biuld=b":        `did you mean "build"?`,
		"run . --shard 0/2":          "I from 1 to N",
		"run . --label-filter other": "selects none",
		"run . --context mine":       "has no meaning without --cluster existing",
		"run . --out mine":           "would be overwritten",
		"explore":                    "give a scenario, --chart, --test, or a command after --",
		"explore s.yaml -- true":     "not both",
		"explore /bin/sh":            "put -- before it",
		"replay mine":                "this is not a trial's folder",
		"replay s.yaml":              "run a scenario with tardy run",
		"report gone":                "there is no such folder",
	} {
		said := And(ContainSubstring(message), Not(ContainSubstring("--help")))
		g.Expect(tardy(t.Context(), strings.Fields(line)...)).To(And(HaveField("Status", 2), HaveField("Stdout", ""), HaveField("Stderr", said)), line)
	}
	g.Expect(harness.DefaultOut).NotTo(BeAnExistingFile())
}

func TestValuesAtTheEdgeOfWhatIsAllowedGetAsFarAsTheServer(t *testing.T) {
	g := inFolder(t, nil)
	for _, line := range []string{
		"run s.yaml --seeds 1 --parallel 1 --time-scale 1 --shard 1/1 --set build= --cluster embedded --clock real",
		"explore --timeout 1ms --clock real -- true --seeds 0 --help",
	} {
		g.Expect(tardy(t.Context(), strings.Fields(line)...)).To(And(HaveField("Status", 4), HaveField("Stderr", ContainSubstring("TARDY_ASSETS"))), line)
	}
}

func TestSetKeepsTheLastValueAsItWasTyped(t *testing.T) {
	const typed = `a=b,c "d".yaml`
	g := inFolder(t, map[string]string{
		"t.yaml": header + "name: t\nvars: {file: gone.yaml}\nsetup: ['${file}']\nsteps: [{run: 'true'}]\n",
		typed:    "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
	})
	g.Expect(tardy(t.Context(), "validate", "t.yaml", "--set", "file=other.yaml", "--set", "file="+typed)).To(Equal(outcome{0, "ok t\n", ""}))
	g.Expect(tardy(t.Context(), "validate", "t.yaml")).To(HaveField("Stderr", ContainSubstring("gone.yaml")), "a call has left its value to the next")
}

func TestCompletionOffersFilesOnlyForPaths(t *testing.T) {
	// The last line is cobra's directive: 0 offers any file, 4 none, and 8 those with the listed extensions.
	for line, want := range map[string]string{
		"run":             "yaml\nyml\njson\n:8\n",
		"run --cluster":   "embedded\nkind\nexisting\n:4\n",
		"explore --seed":  ":4\n",
		"explore --apply": ":0\n",
		"report --out":    ":0\n",
	} {
		args := append(strings.Fields("__complete "+line), "")
		NewWithT(t).Expect(tardy(t.Context(), args...)).To(And(HaveField("Status", 0), HaveField("Stdout", want)), line)
	}
	NewWithT(t).Expect(tardy(t.Context(), "completion", "bash")).To(And(HaveField("Status", 0), HaveField("Stdout", HavePrefix("# bash completion"))))
}

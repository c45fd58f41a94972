package chart

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime/metrics"
	"strconv"
	"strings"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// A template is a program, and Helm's library can neither limit one nor stop it. So a chart is rendered by this same
// executable, started again under this name, which gives up when it reaches a limit.
const rendererName = "tardy-chart"

const (
	memoryLimit = 16 * input.MaxSize
	timeLimit   = 2 * time.Minute
)

// request is what the renderer reads. The values are JSON, since gob cannot carry a null.
type request struct {
	Job    job
	Values []byte
}

// The renderer takes over before main, so that any binary with this package in it can be one, a test binary too.
func init() {
	if len(os.Args) != 1 || os.Args[0] != rendererName {
		return
	}
	err := serve()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve() error {
	var asked request
	err := gob.NewDecoder(os.Stdin).Decode(&asked)
	if err != nil {
		return err
	}
	var values map[string]any
	err = utiljson.Unmarshal(asked.Values, &values)
	if err != nil {
		return err
	}
	done := make(chan outcome)
	go func() { done <- outcome{Refusal: awaitLimit()} }()
	go func() { done <- asked.Job.run(values) }()
	return gob.NewEncoder(os.Stdout).Encode(<-done)
}

// awaitLimit returns once this process has reached a limit, and says which.
func awaitLimit() string {
	const advice = "look for a loop in its templates that does not end"
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for began := time.Now(); time.Since(began) < timeLimit; time.Sleep(10 * time.Millisecond) {
		metrics.Read(heap)
		if heap[0].Value.Uint64() > memoryLimit {
			return fmt.Sprintf("it is too large: rendering it takes more than %d MiB of memory; %s", memoryLimit>>20, advice)
		}
	}
	return fmt.Sprintf("rendering it takes more than %s; %s", timeLimit, advice)
}

// runApart is run, in the renderer.
func (j job) runApart(values map[string]any) (done outcome, err error) {
	asked := request{Job: j}
	asked.Values, err = json.Marshal(markFractions(values))
	if err != nil {
		return done, err
	}
	var encoded, complaints bytes.Buffer
	err = gob.NewEncoder(&encoded).Encode(asked)
	if err != nil {
		return done, err
	}
	self, err := os.Executable()
	if err != nil {
		return done, err
	}
	answer, err := (&exec.Cmd{Path: self, Args: []string{rendererName}, Stdin: &encoded, Stderr: &complaints}).Output()
	// One allocation can be larger than the machine, and then the renderer dies before it sees that.
	if err != nil && strings.Contains(complaints.String(), "out of memory") {
		return outcome{Refusal: "it is too large: rendering it takes more memory than there is"}, nil
	} else if err != nil {
		first, _, _ := strings.Cut(complaints.String(), "\n")
		return done, fmt.Errorf("%w: %s", err, first)
	}
	err = gob.NewDecoder(bytes.NewReader(answer)).Decode(&done)
	return done, err
}

// markFractions writes each floating-point number so that it is read back as one. A template can tell it from a whole number.
func markFractions(value any) any {
	switch typed := value.(type) {
	case float64:
		return json.Number(strconv.FormatFloat(typed, 'e', -1, 64))
	case map[string]any:
		for key, inner := range typed {
			typed[key] = markFractions(inner)
		}
	case []any:
		for i, inner := range typed {
			typed[i] = markFractions(inner)
		}
	}
	return value
}

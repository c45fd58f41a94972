package chart

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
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

// reply is what the renderer writes: a lookup that it needs answered, and at last the rendering, or why the chart
// cannot be read, or why it cannot be installed.
type reply struct {
	Lookup              *Lookup
	Rendering           *Rendering
	Unreadable, Refusal string
}

// answer is the result of a lookup on its way to the renderer.
type answer struct{ JSON, Error string }

func (find Finder) answer(lookup Lookup) answer {
	found, err := find(lookup)
	encoded, encodeErr := json.Marshal(found)
	if err != nil || encodeErr != nil {
		return answer{Error: cmp.Or(err, encodeErr).Error()}
	}
	return answer{JSON: string(encoded)}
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
	in, out := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	var asked job
	err := in.Decode(&asked)
	if err != nil {
		return err
	}
	replies := make(chan reply)
	find := func(lookup Lookup) (found map[string]any, err error) {
		replies <- reply{Lookup: &lookup}
		var given answer
		err = in.Decode(&given)
		if err != nil || given.Error != "" {
			return nil, cmp.Or(err, errors.New(given.Error))
		}
		err = utiljson.Unmarshal([]byte(given.JSON), &found)
		return found, err
	}
	go func() { replies <- reply{Refusal: awaitLimit()} }()
	go func() { replies <- asked.run(find) }()
	for {
		next := <-replies
		err = out.Encode(next)
		if err != nil || next.Lookup == nil {
			return err
		}
	}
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

// renderApart starts the renderer, and returns its last reply.
func (c *Chart) renderApart(ctx context.Context, target Target, find Finder) (reply, error) {
	self, err := os.Executable()
	if err != nil {
		return reply{}, err
	}
	var complaints bytes.Buffer
	renderer := exec.CommandContext(ctx, self)
	renderer.Args = []string{rendererName}
	renderer.Stderr = &complaints
	in, inErr := renderer.StdinPipe()
	out, outErr := renderer.StdoutPipe()
	err = cmp.Or(inErr, outErr, renderer.Start())
	if err != nil {
		return reply{}, err
	}
	last, err := converse(gob.NewEncoder(in), gob.NewDecoder(out), job{c, target}, find)
	_ = in.Close()
	err = cmp.Or(renderer.Wait(), err)
	// One allocation can be larger than the machine, and then the renderer dies before it sees that.
	if err != nil && strings.Contains(complaints.String(), "out of memory") {
		return reply{Refusal: "it is too large: rendering it takes more memory than there is"}, nil
	} else if err != nil {
		first, _, _ := strings.Cut(complaints.String(), "\n")
		return last, fmt.Errorf("%w: %s", err, first)
	}
	return last, nil
}

func converse(in *gob.Encoder, out *gob.Decoder, asked job, find Finder) (reply, error) {
	lookups := map[Lookup]answer{}
	_ = in.Encode(asked) // a renderer that does not read has ended, and the next read tells why
	for {
		var next reply
		err := out.Decode(&next)
		if next.Rendering != nil {
			next.Rendering.lookups = lookups
		}
		if err != nil || next.Lookup == nil {
			return next, err
		}
		lookups[*next.Lookup] = find.answer(*next.Lookup)
		_ = in.Encode(lookups[*next.Lookup])
	}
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

package explore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/session"
)

// memoryFile returns where, in the results' folder, explore keeps what --resume needs.
func memoryFile(loaded load.Loaded, shard string) string {
	name := strings.TrimSuffix(loaded.Name+"."+strings.ReplaceAll(shard, "/", "-of-"), ".")
	return filepath.Join("resume", name+".json")
}

// recall returns what of an earlier exploration still holds. Without Resume that is nothing.
func (o Options) recall(ctx context.Context, loaded load.Loaded, clock string) (*Memory, error) {
	// Digest would build them too, but without a word, and a first build can take minutes.
	err := loaded.Inputs.Images.Compile(ctx, loaded.Sample, func(folder string) {
		if o.OnProgress != nil {
			o.OnProgress(session.Progress{Phase: "building " + folder})
		}
	})
	if err != nil {
		return nil, err
	}
	changed, _ := os.ReadFile(o.Change) // a folder is known by the repository's state, like any other file
	inputs, err := loaded.Digest(ctx, o.Context, o.KindImage, clock, string(changed), fmt.Sprint(loaded.UpgradesFrom))
	if err != nil {
		return nil, err
	}
	out := cmp.Or(o.Out, result.DefaultOut)
	memory := &Memory{}
	if o.Resume {
		err = readMemory(filepath.Join(out, memoryFile(loaded, o.Shard)), memory)
	}
	if err != nil {
		return nil, err
	}
	if memory.Inputs != "" && memory.Inputs != inputs && o.OnProgress != nil {
		o.OnProgress(session.Progress{Phase: "the inputs have changed since the last run, so its plans are due again, after the untried ones"})
	}
	memory.Forget(inputs, func(name string) bool {
		_, err := os.Stat(filepath.Join(out, name))
		return err == nil && name != ""
	})
	return memory, nil
}

func readMemory(path string, memory *Memory) error {
	at := input.Position{File: path}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it is the first run
	}
	if err != nil {
		return at.Errorf("%s", input.Reason(err))
	}
	err = json.Unmarshal(data, memory)
	switch {
	case memory.Format > MemoryFormat:
		return at.Errorf("it has format %d and this release reads up to %d; upgrade Tardy", memory.Format, MemoryFormat)
	case err != nil:
		return at.Errorf("it is damaged (%v); remove it, or leave out --resume", err)
	}
	return nil
}

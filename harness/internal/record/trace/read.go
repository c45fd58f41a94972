package trace

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// Read returns the events of a whole trace.
func Read(path string) ([]Event, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Parse(path, file)
}

// Parse is Read for a trace that is open. The path is for errors.
func Parse(path string, trace io.Reader) ([]Event, error) {
	var count int64
	var events []Event
	decoder := json.NewDecoder(bufio.NewReaderSize(trace, bufferSize))
	for {
		var event Event
		err := decoder.Decode(&event)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, count+1, err)
		}
		count++
		if event.Seq != count {
			return nil, fmt.Errorf("%s:%d: this is not the next event of a trace", path, count)
		}
		events = append(events, event)
	}
	switch {
	case len(events) == 0 || events[0].Type != Header:
		return nil, fmt.Errorf("%s:1: this is not a trace", path)
	case events[0].Format > Format:
		return nil, fmt.Errorf("%s:1: the trace has format %d and this release reads up to %d; upgrade Tardy", path, events[0].Format, Format)
	case events[len(events)-1].Type != End:
		return nil, fmt.Errorf("%s:%d: the trace is cut off before the trial's end", path, count)
	}
	return events, nil
}

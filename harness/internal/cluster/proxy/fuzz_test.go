package proxy_test

import (
	"bytes"
	"testing"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// FuzzFrames checks that the frames that are passed on are the server's own bytes, in order.
func FuzzFrames(f *testing.F) {
	f.Add([]byte(`{"type":"ADDED","object":{"metadata":{"name":"a"}}}`+"\n"+`{"type":"BOOKMARK","object":null}`), false)
	f.Add([]byte("\x00\x00\x00\x07\x0a\x05ADDED\xff\xff\xff\xff"), true)
	f.Fuzz(func(t *testing.T, data []byte, protobuf bool) {
		frames := proxy.ReadFrames(bytes.NewReader(data), map[bool]string{true: "application/vnd.kubernetes.protobuf;stream=watch"}[protobuf])
		for frame, err := frames.Next(); err == nil; frame, err = frames.Next() {
			raw := frame.Raw
			if !protobuf {
				raw = bytes.TrimSuffix(raw, []byte("\n"))
				data = bytes.TrimLeft(data, " \t\r\n")
			}
			var isNext bool
			data, isNext = bytes.CutPrefix(data, raw)
			if !isNext || len(raw) == 0 {
				t.Fatalf("the frame %q is not what comes next in %q", frame.Raw, data)
			}
		}
	})
}

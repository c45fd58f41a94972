package mention_test

import (
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/mention"
)

func TestAnEntryHasItsMessageAndItsPlaceInTheProgram(t *testing.T) {
	const library = "sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).Start\n\t/go/pkg/mod/sigs.k8s.io/controller-runtime@v0.20.0/pkg/c.go:3"
	const own = "example.com/op/store.(*Store).Save(0x1)\n\t/src/op/store/save.go:41 +0x1d"
	indented := func(text string) string { return "\t" + strings.ReplaceAll(text, "\n", "\n\t") }
	const klog = "E0102 10:09:14.190858       8 setup.go:50] "
	for name, c := range map[string]struct {
		log  string
		want mention.Entry
	}{
		"plain":             {"copied 3 files", mention.Entry{Text: "copied 3 files"}},
		"plain complaint":   {"2027/01/02 10:09:14 copy.go:12: cannot copy", mention.Entry{Text: "cannot copy", Source: "copy.go:12", Complains: true}},
		"klog":              {klog + `"no a=b" err="secrets \"ca\" not found" name="x"`, mention.Entry{Text: `no a=b: secrets "ca" not found`, Source: "setup.go:50", Complains: true}},
		"klog's info":       {`I0102 10:09:14.1       8 a.go:5] "Synced" key="demo/a" reconcileID="1"`, mention.Entry{Text: "Synced key=demo/a", Source: "a.go:5"}},
		"a returned error":  {klog + `"Reconciler error" err="no"`, mention.Entry{Text: "Reconciler error: no", Complains: true}},
		"zap's JSON":        {`{"level":"info","ts":1,"caller":"core/queue.go:168","msg":"Synced","queue":{"name":"a","namespace":"b"}}`, mention.Entry{Text: "Synced queue=b/a", Source: "core/queue.go:168"}},
		"zap's console":     {"2027-01-02T10:11:46Z\tWARN\tsetup\tcmd/main.go:7\tslow\t{\"n\": 2}", mention.Entry{Text: "slow n=2", Source: "cmd/main.go:7", Complains: true}},
		"zap's stack":       {"2027-01-02T10:11:46Z\tERROR\tsaving\t{\"error\": \"full\"}\n" + own + "\n" + library, mention.Entry{Text: "saving: full", Source: "store/save.go:41", Complains: true}},
		"a library's stack": {"2027-01-02T10:11:46Z\tERROR\tc/c.go:3\tsaving\n" + library, mention.Entry{Text: "saving", Complains: true}},
		"an error's own stack": {`{"msg":"Reconciler error","error":"full","errorVerbose":"full\nmain.save\n\t/src/op/main.go:9"}`,
			mention.Entry{Text: "Reconciler error: full", Source: "op/main.go:9", Complains: true}},
		"logrus":           {`time="2027-01-02T10:16:52Z" level=warning msg="it lags" func=main.run file="/src/op/run.go:33"`, mention.Entry{Text: "it lags", Source: "op/run.go:33", Complains: true}},
		"slog's text":      {`time=2027-01-02T10:20:36Z level=INFO source=/src/op/run.go:8 msg=Updating key=demo/a`, mention.Entry{Text: "Updating key=demo/a", Source: "op/run.go:8"}},
		"slog's JSON":      {`{"level":"INFO","source":{"function":"main.run","file":"/src/op/run.go","line":8},"msg":"up"}`, mention.Entry{Text: "up", Source: "op/run.go:8"}},
		"a library's line": {`level=info caller=/go/pkg/mod/k8s.io/client-go@v0.33.0/a.go:8 msg=up`, mention.Entry{Text: "up"}},
		"no message":       {`level=info event="failed to sync"`, mention.Entry{Text: "event=failed to sync", Complains: true}},
		"no place":         {`level=info source=webhook msg=up`, mention.Entry{Text: "up"}},
		"a panic": {"panic: oops\n[signal SIGSEGV]\n\ngoroutine 1 [running]:\nruntime.throw()\n\t/go/src/runtime/p.go:1\n" + own + "\n\ngoroutine 2 [select]:\npanic()\n\t/go/src/runtime/p.go:1",
			mention.Entry{Text: "panic: oops", Source: "store/save.go:41", Complains: true, Crash: true}},
		"a recovered panic": {klog + `"Observed a panic" panic="oops" stacktrace=<` + "\n" + indented("goroutine 7 [running]:\nmain.rescue()\n\t/src/op/main.go:3\npanic({0x1})\n\t/go/src/runtime/p.go:1\n"+own) + "\n >",
			mention.Entry{Text: "Observed a panic: oops", Source: "store/save.go:41", Complains: true, Crash: true}},
		"a traceback": {"Traceback (most recent call last):\n  File \"/app/op.py\", line 3, in main\n    sync()\n  File \"/app/sync.py\", line 9, in sync\n    get()\n" +
			"  File \"/usr/lib/python3/dist-packages/kubernetes/rest.py\", line 238, in get\n    raise e\nApiException: (404)",
			mention.Entry{Text: "ApiException: (404)", Source: "app/sync.py:9", Complains: true, Crash: true}},
	} {
		got := mention.Entries(strings.Split("first\n"+c.log+"\nlast", "\n"))
		c.want.Line = 1
		if len(got) != 3 || got[1] != c.want || got[2].Text != "last" {
			t.Errorf("%s: got %+v; want %+v between two others", name, got, c.want)
		}
	}
}

func TestALogThatIsCutOffKeepsItsLastEntry(t *testing.T) {
	for _, log := range []string{"Traceback (most recent call last):", "failed err=<\n\tfull", "panic: oops\n\ngoroutine 1 [running]:"} {
		if len(mention.Entries(strings.Split(log, "\n"))) == 0 {
			t.Errorf("%q has no entry", log)
		}
	}
}

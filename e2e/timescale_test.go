package e2e_test

var _ = describeVerdicts("the time scale",
	verdictCase{
		text: "lets a gate outlast its timeout as written",
		body: "timeScale: 1000\n" + gate("sleep 1", "timeout: 100ms"),
		want: "pass",
	},
	verdictCase{
		text: "still finds a gate that hangs",
		body: "timeScale: 3\n" + gate("sleep 600", "timeout: 200ms"),
		want: "fail gate-hangs", says: "still running after 600ms",
	},
	verdictCase{
		text: "is filled into commands and inline objects",
		body: `timeScale: 3
setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: first}, data: {limit: "${scaled:10s}"}}]
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: second}, data: {limit: "${scaled:1m}"}}
  - run: [test, "${scaled:500ms}", "=", 1.5s]
expect:
  - {object: cm/default/first, cel: "self.data.limit == '30s'"}
  - {object: cm/default/second, cel: "self.data.limit == '180s'"}`,
		want: "pass",
	},
)

package trace

// The ways in which a pod's program uses a Service, as the Verb of a Uses event.
const (
	UseName    = "looks up"
	UseAddress = "connects to"
)

package result

// Those who can be to blame for a test that fails under a fault.
const (
	TheTest     = "test"
	TheOperator = "operator"
)

// Blame says whose flake it is, when a test fails under a fault that ends.
type Blame struct {
	// Whose is `test` or `operator`. It is left out if the runs could not tell.
	Whose string `json:"whose,omitempty"`
	// Why says what the runs have shown.
	Why string `json:"why"`
	// WaitMs is how much longer the test would have had to wait, under the fault as it was first tried.
	WaitMs int64 `json:"waitMs,omitempty"`
	// Dir is the folder of the trial in which the test was stopped before its cleanup.
	Dir string `json:"dir,omitempty"`
}

// Sentence returns the verdict in words.
func (b Blame) Sentence() string {
	if b.Whose == "" {
		return "Tardy cannot tell whose flake it is: " + b.Why + "."
	}
	return "The flake is the " + b.Whose + "'s: " + b.Why + "."
}

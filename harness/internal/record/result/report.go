package result

import "time"

// Report is what a merge of runs shows.
type Report struct {
	// Runs counts those that were merged.
	Runs int `json:"runs"`
	// Sources holds those runs, the oldest first.
	Sources []Run `json:"sources,omitempty"`
	// Groups holds their failures.
	Groups []Group `json:"groups"`
	// Missing describes each shard that is absent or was cut off.
	Missing []string `json:"missing"`
}

// Group is failures that have a finding in common.
type Group struct {
	// IDs are those of all their findings, and Signature their messages without names, times and numbers.
	IDs       []string `json:"ids,omitempty"`
	Signature []string `json:"signature"`
	// Scenarios names those of its failures.
	Scenarios []string `json:"scenarios"`
	// Variables are those of its trials. Known says that the user gave all its findings as known.
	Variables string `json:"variables,omitempty"`
	Known     bool   `json:"known,omitempty"`
	// Failures of Trials, those of the same scenarios and variables, gives Rate. Low and High bound that with 95% confidence.
	Failures int     `json:"failures"`
	Trials   int     `json:"trials"`
	Rate     float64 `json:"rate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
	// Share is its part of all failures.
	Share float64 `json:"share"`
	// FirstSeen and LastSeen are the times of its first failure and its last, and History counts them over time.
	FirstSeen time.Time `json:"firstSeen"`
	LastSeen  time.Time `json:"lastSeen"`
	History   []Period  `json:"history"`
	// Smallest is the folder of the failure with the fewest and shortest faults, and Replay the command that runs it again.
	Smallest string `json:"smallest"`
	Replay   string `json:"replay"`
}

// Period is a group's failures in one stretch of time.
type Period struct {
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Failures int       `json:"failures"`
	Trials   int       `json:"trials"`
}

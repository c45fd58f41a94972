package result

// Likeness is what came of looking for the failure that a log shows.
type Likeness struct {
	// Log is its path as it was given.
	Log string `json:"log"`
	// Complaints counts its different lines that may say that something is wrong, and LeftOut earlier ones that there was no room for.
	Complaints int `json:"complaints"`
	LeftOut    int `json:"leftOut,omitempty"`
	// Clues holds those that suggested plans.
	Clues []Clue `json:"clues"`
	// Matches has one for each cause, the closest first.
	Matches []Match `json:"matches"`
	// Unlike describes the plans that failed in another way. Those are not confirmed.
	Unlike []string `json:"unlike,omitempty"`
}

// Clue is one of Kubernetes' errors in a log, and the plans that it put first.
type Clue struct {
	Kind string `json:"kind"`
	// At is its file and line.
	At    string   `json:"at"`
	Plans []string `json:"plans"`
}

// Match is a trial that fails, and whose programs print the log's own complaints.
type Match struct {
	// Faults, Under, Dir and Again are the trial's.
	Faults string   `json:"faults"`
	Under  []string `json:"under,omitempty"`
	Dir    string   `json:"dir"`
	Again  string   `json:"again"`
	// Scenario is its flaw's. It is empty if the same findings were confirmed under another fault.
	Scenario string `json:"scenario,omitempty"`
	// Symptom says that none of the lines names a cause, so that this is no proof of what happened in the job.
	Symptom bool       `json:"symptom,omitempty"`
	Lines   []LinePair `json:"lines"`
}

// LinePair is a complaint as the log has it, and as a program printed it in the trial.
type LinePair struct {
	// At is its file and line, and Log has only those of its words that Trial has too, since any other may be a secret.
	At      string `json:"at"`
	Log     string `json:"log"`
	Program string `json:"program"`
	Trial   string `json:"trial"`
}

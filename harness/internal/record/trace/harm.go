package trace

// Deed is a kind of harm. It is the name of a rule of the judge no-harm, and so part of stored ids.
type Deed string

// The kinds of harm.
const (
	Deletes    Deed = "deletes"
	Replaces   Deed = "replaces"
	TakesBack  Deed = "takes-back"
	Duplicates Deed = "duplicates"
	Disrupts   Deed = "disrupts"
	Orphans    Deed = "orphans"
)

// Harm is something that a program did on the way to the trial's end, and in no clean run.
type Harm struct {
	Place
	// Deed is the name of a rule of no-harm, Program is who did it, and Text says it in words.
	Deed    Deed   `json:"deed"`
	Program string `json:"program"`
	Text    string `json:"text"`
}

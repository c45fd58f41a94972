package result

// Purpose names the subfolder of the results that a trial's folder goes into.
type Purpose string

// The reasons for which Tardy adds a trial to those that the user has asked for.
const (
	ForClean   Purpose = "clean"
	ForPlan    Purpose = "plans"
	ForPool    Purpose = "pools"
	ForConfirm Purpose = "confirm"
	ForShrink  Purpose = "shrink"
	ForRepeat  Purpose = "repeat"
	ForBlame   Purpose = "blame"
)

// Purposes holds them all.
var Purposes = []Purpose{ForClean, ForPlan, ForPool, ForConfirm, ForShrink, ForRepeat, ForBlame}

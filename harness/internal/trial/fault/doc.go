package fault

// These notes are the entries for this package in docs/reference/faults.md. Run make schema after changing one.

// MISS(a request): It fails or is held back because of the fault. That includes a 403, or a refused SubjectAccessReview, that a
// late Role or binding would have allowed.

// MISS(a read): A list, a new watch or discovery lacks the thing, or a read shows it incomplete, lingering or older than it is. An
// informer misses a late object only once.

// MISS(a mount): It lacks its files or keeps old ones, or a program or a pod cannot start without the object.

// MISS(the network): A pod's lookup fails, which includes that of a late Service, or an unreachable Service refuses its
// connection.

// MISS(a controller): It cannot create a pod because the ServiceAccount is late. Otherwise `controller-manager` misses only if the
// fault names it or the scenario has no other program. Tardy's own steps never miss.

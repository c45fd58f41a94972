package world

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// Omission is a fault that keeps some fields of an object from being written.
type Omission interface {
	// Fields returns those that the object must not be given now.
	Fields(id object.ID) []object.Pointer
	// PutOff tells it that a write of them has been put off.
	PutOff()
	// Mounted tells it that a program is about to start with files or variables from the object.
	Mounted(program string, id object.ID)
}

// Omissions is asked before each of Tardy's own writes. All of them are added before the setup is applied.
type Omissions []Omission

// Keeps reports whether the object is being kept incomplete.
func (all Omissions) Keeps(id object.ID) bool {
	return slices.ContainsFunc(all, func(o Omission) bool { return len(o.Fields(id)) > 0 })
}

// Trim returns what may be written of the object now. If that is not all of it, the caller writes the rest later.
func (all Omissions) Trim(id object.ID, o *object.Object) (allowed *object.Object, isWhole bool) {
	allowed = o
	for _, omission := range all {
		for _, field := range omission.Fields(id) {
			if field.IsIn(o) {
				allowed = allowed.DeepCopy()
				field.Remove(allowed)
				omission.PutOff()
			}
		}
	}
	return allowed, allowed == o
}

// AllowsStatus reports whether the kubelet may write the pod's status now.
func (all Omissions) AllowsStatus(pod *corev1.Pod) bool {
	id := object.Pods.ID(pod.Namespace, pod.Name)
	if !all.Keeps(id) {
		return true
	}
	o, _ := object.Pods.From(&corev1.Pod{Status: pod.Status}) // any pod converts
	_, isWhole := all.Trim(id, o)
	return isWhole
}

// Mounted tells each omission that a program is about to start with files or variables from the object.
func (all Omissions) Mounted(program string, id object.ID) {
	for _, omission := range all {
		omission.Mounted(program, id)
	}
}

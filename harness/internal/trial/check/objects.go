package check

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/base/expr"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// objectCheck returns what the check is about, and a function that says what is wrong.
func objectCheck(mirror *object.Mirror, spec scenario.Check) (object.ID, func() string, error) {
	if spec.Objects != "" {
		return collectionCheck(mirror, spec)
	}
	id, err := object.ParseName(spec.Object)
	var expression *expr.Expression
	if err == nil && spec.CEL != "" {
		expression, err = expr.Compile(spec.CEL, expr.Self)
	}
	if err == nil && expression != nil && expression.IsAboutChange() {
		return id, changeCheck(mirror, id, expression), nil
	}
	return id, func() string {
		o := mirror.Get(id)
		switch {
		case o == nil && spec.Absent:
			return ""
		case o == nil:
			return id.String() + " does not exist"
		case spec.Absent:
			return id.String() + " exists" + whyNotDeleted(o)
		}
		wrong := conditionCheck(o, spec.Condition)
		if wrong != "" {
			return id.String() + ": " + wrong
		}
		if expression != nil && !expression.Holds(o.Object) {
			return id.String() + ": " + describe(expression, id, o.Object)
		}
		return ""
	}, err
}

// changeCheck is asked after each change of the object. As in a CRD's rules, making and deleting it are no changes.
func changeCheck(mirror *object.Mirror, id object.ID, expression *expr.Expression) func() string {
	var last *object.Object
	return func() string {
		before, now := last, mirror.Get(id)
		last = now
		if before == nil || now == nil || before == now || expression.Holds(expr.Change{Old: before.Object, New: now.Object}) {
			return ""
		}
		return id.String() + ": " + describe(expression, id, expr.Change{Old: before.Object, New: now.Object})
	}
}

func whyNotDeleted(o *object.Object) string {
	switch {
	case o.GetDeletionTimestamp() == nil:
		return ""
	case len(o.GetFinalizers()) > 0:
		return "; its deletion waits for " + strings.Join(o.GetFinalizers(), ", ")
	}
	return "; its deletion has not finished"
}

func conditionCheck(o *object.Object, written string) string {
	if written == "" {
		return ""
	}
	name, want, explicit := strings.Cut(written, "=")
	if !explicit {
		want = "True"
	}
	for _, c := range object.Conditions(o) {
		if !strings.EqualFold(c.Type, name) {
			continue
		}
		if strings.EqualFold(c.Status, want) {
			return ""
		}
		why := strings.Trim(c.Reason+": "+c.Message, ": ")
		if why != "" {
			return fmt.Sprintf("%s is %s (%s), want %s", c.Type, c.Status, why, want)
		}
		return fmt.Sprintf("%s is %s, want %s", c.Type, c.Status, want)
	}
	return fmt.Sprintf("it has no condition %s, want %s", name, want)
}

func collectionCheck(mirror *object.Mirror, spec scenario.Check) (object.ID, func() string, error) {
	collection, err := object.ParseCollection(spec.Objects)
	if err != nil {
		return collection, nil, err
	}
	selector, err := labels.Parse(spec.Selector)
	if err != nil {
		return collection, nil, err
	}
	expression, err := expr.Compile(spec.CEL, expr.Items)
	label := (&scenario.Target{Objects: collection.String(), Selector: spec.Selector}).String()
	return collection, func() string {
		items := []map[string]any{}
		for _, o := range mirror.List(collection) {
			if selector.Empty() || selector.Matches(labels.Set(o.GetLabels())) {
				items = append(items, o.Object)
			}
		}
		if expression.Holds(items) {
			return ""
		}
		return label + ": " + describe(expression, collection, items)
	}, err
}

func describe[T map[string]any | []map[string]any | expr.Change](expression *expr.Expression, about object.ID, value T) string {
	if about.Resource == object.Secrets.Key() {
		return expression.DescribeSecret(value)
	}
	return expression.Describe(value)
}

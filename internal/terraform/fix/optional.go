package fix

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// mayBeOff reports whether count can leave a reference with nothing to refer to.
func mayBeOff(o trace.Object, above *trace.Scope) bool {
	for ; o.Block != nil && above.Contains(o.Scope); o = o.Scope.Call {
		if o.Block.Attr("count") != nil {
			return true
		}
	}
	return false
}

// switches returns the count and for_each that decide whether a block is evaluated, from its own up to those in a scope.
func switches(o trace.Object, above *trace.Scope) []trace.Expr {
	var found []trace.Expr
	for ; above.Contains(o.Scope); o = o.Scope.Call {
		for _, name := range []string{"count", "for_each"} {
			if e := o.Arg(name); e.IsSet() {
				found = append(found, e)
			}
		}
	}
	return found
}

// bareReferences returns the references that no try and no conditional protects.
func bareReferences(e trace.Expr) []trace.Expr {
	if !e.IsSet() {
		return nil
	}
	var protected hcl.Range
	var bare []trace.Expr
	_ = hclsyntax.VisitAll(e.Node, func(node hclsyntax.Node) hcl.Diagnostics {
		if protected.ContainsOffset(node.Range().Start.Byte) {
			return nil
		}
		switch node := node.(type) {
		case *hclsyntax.ConditionalExpr:
			protected = node.Range()
		case *hclsyntax.FunctionCallExpr:
			if node.Name == "try" {
				protected = node.Range()
			}
		case *hclsyntax.ScopeTraversalExpr:
			bare = append(bare, e.With(node))
		}
		return nil
	})
	return bare
}

// needsInstance reports whether an expression fails once a block that it indexes is switched off.
func needsInstance(e trace.Expr) bool {
	return slices.ContainsFunc(bareReferences(e), func(reference trace.Expr) bool {
		o, rest := access.BlockOf(reference), strings.TrimPrefix(reference.Source(), reference.Address())
		return o.Block != nil && o.Block.Type != "locals" && (strings.HasPrefix(rest, "[") || strings.HasPrefix(rest, ".0")) &&
			(o.Block.Attr("count") != nil || o.Block.Attr("for_each") != nil)
	})
}

// needsValue reports whether an expression uses something that a count or for_each compares with null.
func needsValue(e trace.Expr, conditions []trace.Expr) bool {
	return slices.ContainsFunc(bareReferences(e), func(reference trace.Expr) bool {
		return slices.ContainsFunc(conditions, func(condition trace.Expr) bool {
			source := squeeze(condition.In.Scope.Tree.Apply.Definition(condition).Source())
			return reference.Address() != "" && condition.In.Scope == e.In.Scope &&
				(strings.Contains(source, reference.Address()+"!=null") || strings.Contains(source, reference.Address()+"==null"))
		})
	})
}

// guard keeps a value valid in a scope while the block that it was taken from is switched off.
// Terraform skips such a block's arguments, but evaluates their copies.
func (c *cure) guard(text string, from trace.Object, in *trace.Scope) string {
	conditions := switches(from, in)
	if len(conditions) == 0 || c.needsCluster {
		return text
	}
	switch e := in.Parse(text); {
	case needsValue(e, conditions):
		text = "coalesce(" + text + ")"
	case !needsInstance(e):
		return text
	}
	text = "try(" + text + `, "")`
	c.guarded = append(c.guarded, text)
	return text
}

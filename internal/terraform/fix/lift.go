package fix

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// Past these, an output reads better than a rewritten expression would.
const (
	maxLiftedLength = 1000
	maxLiftDepth    = 24
)

// lift rewrites an expression for its own scope or one that calls it, by putting arguments in the place of variables.
func lift(e trace.Expr, to *trace.Scope, depth int) (string, bool) {
	if !e.IsSet() || depth > maxLiftDepth || !to.Tree.Spend(1) || hasHeredoc(e) || !to.Contains(e.In.Scope) {
		return "", false
	}
	if e.In.Scope != to {
		if simpler := simplify(e); simpler != e {
			return lift(simpler, to, depth+1)
		}
	}
	references := e.References()
	slices.SortFunc(references, func(a, b trace.Expr) int { return cmp.Compare(a.Node.Range().Start.Byte, b.Node.Range().Start.Byte) })
	var out strings.Builder
	at := e.Node.Range().Start.Byte
	for _, reference := range references {
		text, ok := liftReference(reference, to, depth+1)
		r := reference.Node.Range()
		if !ok || r.Start.Byte < at || (e.In.Scope != to && out.Len()+len(text) > maxLiftedLength) {
			return "", false
		}
		if r != e.Node.Range() {
			text = operand(text)
		}
		out.Write(e.File.Text[at:r.Start.Byte])
		out.WriteString(text)
		at = r.End.Byte
	}
	out.Write(e.File.Text[at:e.Node.Range().End.Byte])

	lifted := to.Parse("(" + out.String() + ")")
	if !lifted.IsSet() {
		return "", false
	}
	if text, constant := lifted.Text(); constant && len(references) > 0 && len(lifted.References()) == 0 && strings.HasPrefix(out.String(), `"`) {
		return config.Quote(text), true
	}
	if _, err := (&config.File{Text: []byte("x = " + out.String() + "\n")}).Parse(); err != nil {
		// Its line breaks are allowed only inside brackets.
		return lifted.Source(), true
	}
	return out.String(), true
}

// simplify drops the part of an expression that a module's arguments have decided.
func simplify(e trace.Expr) trace.Expr {
	switch node := e.Node.(type) {
	case *hclsyntax.ParenthesesExpr:
		return e.With(node.Expression)
	case *hclsyntax.BinaryOpExpr:
		left, right, neutral := e.With(node.LHS), e.With(node.RHS), node.Op == hclsyntax.OpLogicalAnd
		switch {
		case node.Op != hclsyntax.OpLogicalAnd && node.Op != hclsyntax.OpLogicalOr:
		case left.Is(neutral):
			return right
		case right.Is(neutral):
			return left
		}
	}
	branch, _ := e.In.Scope.Tree.Apply.Branch(e)
	return branch
}

func liftReference(reference trace.Expr, to *trace.Scope, depth int) (string, bool) {
	traversal, address := reference.Node.(*hclsyntax.ScopeTraversalExpr).Traversal, reference.Address()
	root := traversal.RootName()
	if (reference.In.Scope == to && root != "each" && root != "count") || slices.Contains([]string{"terraform.workspace", "path.root", "path.cwd"}, address) {
		return reference.Source(), true
	}
	if address == "" {
		return "", false
	}
	rest := string(reference.File.Text[traversal[1].SourceRange().End.Byte:traversal.SourceRange().End.Byte])
	object := access.BlockOf(reference)
	meaning := trace.Referent(reference)
	switch {
	case address == "each.value":
		return liftEachValue(reference, rest, to, depth)
	case root == "var" && fillsInAttributes(object):
		return "", false
	case object.Is("resource", "azurerm_resource_group") && rest == ".name":
		meaning, rest = object.Arg("name"), ""
	}
	text, ok := lift(meaning, to, depth)
	if rest != "" {
		text = operand(text) + rest
	}
	return text, ok
}

func liftEachValue(reference trace.Expr, rest string, to *trace.Scope, depth int) (string, bool) {
	tracer, owner := to.Tree.Apply, reference.In
	if defined := tracer.Definition(reference); defined != reference {
		return lift(defined, to, depth)
	}
	key, ok := lift(owner.KeyExpr(), to, depth)
	each := owner.Arg("for_each")
	if !ok || !each.IsSet() {
		return "", false
	}
	defined := tracer.Definition(each)
	if call, isCall := defined.Node.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "toset" {
		return key, true
	}
	// An attribute shows that the values are objects, and so that it is no set.
	text, ok := lift(each, to, depth)
	return operand(text) + "[" + key + "]" + rest, ok && rest != ""
}

// fillsInAttributes reports whether a variable's type adds attributes that its caller's value may lack.
func fillsInAttributes(variable trace.Object) bool {
	kind := variable.Expr(variable.Section().Attr("type"))
	return kind.IsSet() && strings.Contains(kind.Source(), "optional(")
}

// A heredoc must end its line, so it cannot be put inside another expression as it is.
func hasHeredoc(e trace.Expr) bool {
	source := e.Source()
	return strings.Contains(source, "<<") && strings.Contains(source, "\n")
}

// operand puts an expression in parentheses if it needs them inside another.
func operand(text string) string {
	switch (&trace.Scope{}).Parse(text).Node.(type) {
	case nil, *hclsyntax.ConditionalExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr, *hclsyntax.SplatExpr:
		return "(" + text + ")"
	}
	return text
}

// isReference reports whether text is one reference and nothing more.
func isReference(text string) bool {
	_, plain := (&trace.Scope{}).Parse(text).Node.(*hclsyntax.ScopeTraversalExpr)
	return plain
}

// varies reports whether an expression gives another value each time.
func varies(e trace.Expr) bool {
	return e.IsSet() && slices.ContainsFunc(e.In.Scope.Tree.Plan.Origins(e), func(origin trace.Origin) bool {
		call, isCall := origin.Expr.Node.(*hclsyntax.FunctionCallExpr)
		return isCall && slices.Contains([]string{"uuid", "timestamp", "plantimestamp"}, call.Name)
	})
}

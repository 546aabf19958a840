package trace

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// A few locals that each double a string would otherwise fill the memory.
const maxConstantLength = 1024

// Constant returns e's value if it is a string, number, boolean or null that no root variable can change. Otherwise it is unknown.
func (t *Tracer) Constant(e Expr) cty.Value {
	if value, known := t.constants[e]; known {
		return value
	}
	t.constants[e] = cty.DynamicVal
	if t.enter(e) {
		defer t.leave()
		end, _ := t.resolve(place{Expr: e})
		if end.Expr != e && len(end.path) == 0 && end.object.Block == nil {
			t.constants[e] = t.Constant(end.Expr)
		} else {
			t.constants[e] = t.evaluate(end)
		}
	}
	return t.constants[e]
}

func (t *Tracer) evaluate(p place) cty.Value {
	// Before terraform.applying, the lookup's "exists" chose between the live cluster and the planned one.
	if p.object.Is("data", "external") && pathText(p.path) == "result.exists" {
		return cty.StringVal(strconv.FormatBool(!t.applying))
	}
	if p.object.Block != nil || len(p.path) > 0 {
		return cty.DynamicVal
	}
	switch node := p.Node.(type) {
	case *hclsyntax.LiteralValueExpr:
		return node.Val
	case *hclsyntax.ScopeTraversalExpr:
		if address := Address(node.Traversal); address == "terraform.applying" || address == "tofu.applying" {
			return cty.BoolVal(t.applying)
		}
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range node.Parts {
			piece, ok := asText(t.Constant(p.With(part)))
			if !ok || text.Len()+len(piece) > maxConstantLength {
				return cty.DynamicVal
			}
			text.WriteString(piece)
		}
		return cty.StringVal(text.String())
	case *hclsyntax.UnaryOpExpr:
		if operand, _ := asText(t.Constant(p.With(node.Val))); node.Op == hclsyntax.OpLogicalNot && (operand == "true" || operand == "false") {
			return cty.BoolVal(operand == "false")
		}
	case *hclsyntax.BinaryOpExpr:
		return operate(node.Op, t.Constant(p.With(node.LHS)), t.Constant(p.With(node.RHS)))
	}
	return cty.DynamicVal
}

func operate(operation *hclsyntax.Operation, left, right cty.Value) cty.Value {
	switch operation {
	case hclsyntax.OpEqual, hclsyntax.OpNotEqual:
		if left.IsKnown() && right.IsKnown() && !isHuge(left) && !isHuge(right) {
			return cty.BoolVal(left.Equals(right).True() == (operation == hclsyntax.OpEqual))
		}
	case hclsyntax.OpLogicalAnd, hclsyntax.OpLogicalOr:
		deciding := cty.BoolVal(operation == hclsyntax.OpLogicalOr)
		if left.RawEquals(deciding) || right.RawEquals(deciding) {
			return deciding
		}
		if other := deciding.Not(); left.RawEquals(other) && right.RawEquals(other) {
			return other
		}
	}
	return cty.DynamicVal
}

// isHuge keeps a number such as 1e999999999 from being written out.
func isHuge(value cty.Value) bool {
	if value.IsNull() || value.Type() != cty.Number {
		return false
	}
	_, accuracy := value.AsBigFloat().Int64()
	return accuracy != big.Exact
}

// asText converts as Terraform does where it wants a string.
func asText(value cty.Value) (string, bool) {
	switch {
	case !value.IsKnown(), value.IsNull(), isHuge(value):
		return "", false
	case value.Type() == cty.Bool:
		return strconv.FormatBool(value.True()), true
	case value.Type() == cty.Number:
		return value.AsBigFloat().Text('f', 0), true
	}
	return value.AsString(), true
}

package fix

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// standsFor notes the expression behind a text, which may name a variable or an output that is yet to be added.
func (c *cure) standsFor(text string, e trace.Expr) string {
	if c.sources == nil {
		c.sources = map[string]trace.Expr{}
	}
	c.sources[text] = e
	return text
}

// inputs returns the expressions that a command line is made from.
func (c *cure) inputs(line args) []trace.Expr {
	var inputs []trace.Expr
	for _, reference := range c.scope.Parse(line.String()).References() {
		inputs = append(inputs, reference)
		if source := c.sources[reference.Source()]; source.IsSet() {
			inputs = append(inputs, source)
		}
	}
	return inputs
}

// checkStored looks over arguments that will land in the state. holder names what stores them.
func (c *cure) checkStored(line args, holder string) {
	var named []string
	for _, e := range c.inputs(line) {
		if source := marked(e, "ephemeral", "ephemeralasnull"); source != "" {
			c.leave("set it in the runner's environment instead, and run fix again", "%s is ephemeral, and so cannot go into %s", source, holder)
		}
		if source := marked(e, "sensitive", "nonsensitive"); source != "" && !slices.Contains(named, source) {
			named = append(named, source)
			c.warn("%s is sensitive, and goes into %s, which lands in the state as plain text", source, holder)
		}
	}
}

func isEphemeral(e trace.Expr) bool { return marked(e, "ephemeral", "ephemeralasnull") != "" }

// marked names what makes a value ephemeral or sensitive, or returns "". unmark is the function that undoes that.
func marked(e trace.Expr, mark, unmark string) (source string) {
	if !e.IsSet() {
		return ""
	}
	e.In.Scope.Tree.Apply.Walk(e, func(o trace.Origin) bool {
		call, isCall := o.Expr.Node.(*hclsyntax.FunctionCallExpr)
		switch block := o.Object.Block; {
		case source != "", isCall && call.Name == unmark:
			return false
		case isCall && call.Name == mark:
			source = "a value in " + o.Expr.File.Path
		case block != nil && (block.Type == mark || (block.Type == "variable" && o.Object.Arg(mark).Is(true))):
			source = o.Object.String()
		}
		return true
	})
	return source
}

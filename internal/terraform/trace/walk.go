package trace

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kube-cred/kube-cred/internal/terraform/config"
)

// Walk visits all that e's value depends on. Unlike [Tracer.Origins], that includes conditions, indices and the variables on the way.
// Where visit returns false, it goes no further that way.
func (t *Tracer) Walk(e Expr, visit func(Origin) bool) {
	type position struct {
		file       *config.File
		start, end int
		in, object Object
		path       string
	}
	seen := map[position]bool{}
	for queue := []place{{Expr: e}}; e.IsSet() && len(queue) > 0 && t.tree.Spend(1+len(queue[0].path)); queue = queue[1:] {
		p := queue[0]
		r, path := p.Node.Range(), ""
		for _, s := range p.path {
			path += "." + s.key.Text
		}
		at := position{p.File, r.Start.Byte, r.End.Byte, p.In, p.object, path}
		if seen[at] {
			continue
		}
		seen[at] = true
		origin := Origin{Object: p.object, Path: pathText(p.path), Expr: p.Expr}
		if named := p.In.Scope.Object(p.Address()); named.Block != nil && named.Block.Type == "variable" {
			origin.Object = named
		}
		if !visit(origin) {
			continue
		}
		if index, ok := p.Node.(*hclsyntax.IndexExpr); ok {
			queue = append(queue, place{Expr: p.With(index.Key)})
		}
		if next, moved := t.advance(p); moved {
			queue = append(queue, next)
		} else if _, isReference := p.Node.(*hclsyntax.ScopeTraversalExpr); !isReference {
			for _, reference := range p.References() {
				queue = append(queue, place{Expr: reference})
			}
		}
	}
}

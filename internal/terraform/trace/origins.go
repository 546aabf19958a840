package trace

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kube-cred/kube-cred/internal/terraform/config"
)

// Origin is one place that a value may come from.
type Origin struct {
	// Object is a resource, a data source, a root variable, or a call of a module that could not be followed.
	// Its Block is nil for anything else, such as a constant.
	Object Object
	// Path is the attribute, without indices, as in "kube_config.host". It runs on into decoded YAML or JSON.
	Path string
	// Expr is the last expression on the way.
	Expr Expr
	// Altered is set if the value passes through more than decoding, or the scheme and default port of a URL.
	Altered bool
	// Converted is set if it is decoded, or made into a URL.
	Converted bool
	// When holds the conditions under which this origin is chosen. Unclear is set if they cannot be put that way.
	When    []Condition
	Unclear bool
}

// Condition is one side of a conditional expression.
type Condition struct {
	Expr Expr
	Want bool
}

// Field returns the last name in the path.
func (o Origin) Field() string { return o.Path[strings.LastIndexByte(o.Path, '.')+1:] }

type query struct {
	expr Expr
	path string
}

// Origins returns everywhere that e's value may come from. The caller must not change the result.
func (t *Tracer) Origins(e Expr) []Origin {
	if !e.IsSet() {
		return nil
	}
	return t.originsAt(e, nil)
}

func (t *Tracer) originsAt(e Expr, path []step) []Origin {
	if !t.enter(e) {
		return nil
	}
	defer t.leave()
	p, _ := t.resolve(place{Expr: e, path: path})
	key := query{expr: p.Expr, path: p.object.Key.Text}
	for _, s := range p.path {
		key.path += "." + s.key.Text
	}
	origins, known := t.origins[key]
	if !known && t.tree.err == nil {
		// A cycle finds this entry, and adds nothing.
		t.origins[key] = nil
		origins = t.distinct(t.expand(p))
		t.origins[key] = origins
	}
	t.tree.Spend(len(origins))
	return origins
}

func (t *Tracer) expand(p place) []Origin {
	if p.object.Block != nil {
		return t.ofObject(p)
	}
	switch node := p.Node.(type) {
	case *hclsyntax.ConditionalExpr:
		condition := p.With(node.Condition)
		return slices.Concat(
			when(Condition{condition, true}, t.originsAt(p.With(node.TrueResult), p.path)),
			when(Condition{condition, false}, t.originsAt(p.With(node.FalseResult), p.path)))
	case *hclsyntax.TemplateExpr:
		if !t.Constant(p.Expr).IsKnown() {
			return t.ofTemplate(p, node)
		}
	case *hclsyntax.FunctionCallExpr:
		if len(node.Args) > 0 {
			return t.ofCall(p, node)
		}
	case *hclsyntax.TupleConsExpr:
		return t.ofAll(p, node.Exprs, withoutFirst(p.path))
	case *hclsyntax.ObjectConsExpr:
		var values []hclsyntax.Expression
		for _, item := range node.Items {
			if _, named := config.KeyName(item.KeyExpr); !named || len(p.path) == 0 || p.path[0].name == AnyKey {
				values = append(values, item.ValueExpr)
			}
		}
		return t.ofAll(p, values, withoutFirst(p.path))
	case *hclsyntax.ForExpr:
		return t.ofFor(p, node)
	case *hclsyntax.LiteralValueExpr, *hclsyntax.ScopeTraversalExpr:
	default:
		var origins []Origin
		for _, reference := range p.References() {
			origins = append(origins, t.originsAt(reference, nil)...)
		}
		return altered(origins)
	}
	return []Origin{{Expr: p.Expr}}
}

func (t *Tracer) ofAll(p place, nodes []hclsyntax.Expression, path []step) []Origin {
	var origins []Origin
	for _, node := range nodes {
		if origins = append(origins, t.originsAt(p.With(node), path)...); len(origins) > 2*maxOrigins {
			origins = t.distinct(origins)
		}
	}
	return origins
}

// ofObject looks through the resources that only hand on a value.
func (t *Tracer) ofObject(p place) []Origin {
	first, input := "", ""
	if len(p.path) > 0 {
		first = p.path[0].name
	}
	switch {
	case p.object.Is("resource", "time_sleep", "null_resource") && first == "triggers":
		input = first
	case p.object.Is("resource", "terraform_data") && (first == "input" || first == "output"):
		input = "input"
	case p.object.Is("resource", "kubecred_cluster") && first != "before":
		if first == "after" {
			p.path = p.path[1:]
		}
		if len(p.path) > 0 {
			input = p.path[0].name
		}
	}
	if value := p.object.Arg(input); value.IsSet() {
		return t.originsAt(value, p.path[1:])
	}
	return []Origin{{Object: p.object, Path: pathText(p.path), Expr: p.Expr}}
}

func (t *Tracer) ofTemplate(p place, node *hclsyntax.TemplateExpr) []Origin {
	if len(node.Parts) > maxTemplateParts {
		t.tree.exceed("%s:%d: a string that a provider block depends on has more than %d parts, the limit", p.File.Path, p.File.Line(node.Range().Start), maxTemplateParts)
		return nil
	}
	var parts []hclsyntax.Expression
	frame := ""
	for _, part := range node.Parts {
		text, constant := p.With(part).Text()
		if !constant {
			parts, text = append(parts, part), "%s"
		}
		if len(frame) < maxConstantLength {
			frame += text
		}
	}
	origins := t.ofAll(p, parts, nil)
	if !isURLFrame(frame) {
		return altered(origins)
	}
	return converted(origins)
}

func isURLFrame(format string) bool {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(format, "https://"), "/"), ":443") == "%s"
}

func (t *Tracer) ofCall(p place, node *hclsyntax.FunctionCallExpr) []Origin {
	args := node.Args
	anyItem := append([]step{anyStep()}, p.path...)
	first, _ := p.With(args[0]).Text()
	switch name := node.Name; {
	case name == "try", name == "coalesce", name == "coalescelist", name == "merge":
		return t.ofAll(p, args, p.path)
	case name == "base64decode", name == "yamldecode", name == "jsondecode":
		return converted(t.ofAll(p, args, p.path))
	case slices.Contains([]string{"sensitive", "nonsensitive", "tostring", "tolist", "toset", "tomap", "trimspace", "chomp"}, name):
		return t.ofAll(p, args, p.path)
	case name == "concat", name == "compact", name == "flatten", name == "distinct", name == "values":
		return t.ofAll(p, args, append([]step{anyStep()}, withoutFirst(p.path)...))
	case name == "one":
		return t.ofAll(p, args, anyItem)
	case name == "join" && len(args) == 2:
		origins := t.distinct(t.ofAll(p, args[1:], anyItem))
		if len(origins) > 1 {
			return altered(origins)
		}
		return origins
	case (name == "element" || name == "lookup") && len(args) >= 2:
		return slices.Concat(t.originsAt(p.With(args[0]), append([]step{t.indexStep(p.With(args[1]))}, p.path...)), t.ofAll(p, args[2:], p.path))
	case name == "format" && len(args) == 2 && isURLFrame(first):
		return converted(t.ofAll(p, args[1:], nil))
	}
	return altered(t.ofAll(p, args, nil))
}

func (t *Tracer) ofFor(p place, node *hclsyntax.ForExpr) []Origin {
	var origins []Origin
	value := p.With(node.ValExpr)
	for _, reference := range value.References() {
		switch steps := stepsOf(reference.Node.(*hclsyntax.ScopeTraversalExpr).Traversal); steps[0].name {
		case node.KeyVar:
		case node.ValVar:
			origins = append(origins, t.originsAt(p.With(node.CollExpr), slices.Concat([]step{anyStep()}, steps[1:], withoutFirst(p.path)))...)
		default:
			origins = append(origins, t.originsAt(reference, nil)...)
		}
	}
	return altered(origins)
}

func (t *Tracer) distinct(origins []Origin) []Origin {
	type identity struct {
		object Object
		path   string
		expr   Expr
	}
	var kept []Origin
	at := map[identity]int{}
	for _, origin := range origins {
		id := identity{object: origin.Object, path: origin.Path}
		if origin.Object.Block == nil {
			id.expr = origin.Expr
		}
		if i, seen := at[id]; seen {
			kept[i].Altered = kept[i].Altered || origin.Altered
			kept[i].Converted = kept[i].Converted || origin.Converted
			kept[i].Unclear = kept[i].Unclear || origin.Unclear || !slices.Equal(kept[i].When, origin.When)
			continue
		}
		if at[id], kept = len(kept), append(kept, origin); len(kept) > maxOrigins {
			t.tree.exceed("%s: a value has more than %d possible origins, the limit", origin.Expr.File.Path, maxOrigins)
			return nil
		}
	}
	return kept
}

func when(condition Condition, origins []Origin) []Origin {
	const maxConditions = 4
	origins = slices.Clone(origins)
	for i, origin := range origins {
		if len(origin.When) == maxConditions {
			origins[i].Unclear = true
		} else {
			origins[i].When = append([]Condition{condition}, origin.When...)
		}
	}
	return origins
}

func altered(origins []Origin) []Origin {
	origins = slices.Clone(origins)
	for i := range origins {
		origins[i].Altered = true
	}
	return origins
}

func converted(origins []Origin) []Origin {
	origins = slices.Clone(origins)
	for i := range origins {
		origins[i].Converted = true
	}
	return origins
}

func withoutFirst(path []step) []step { return path[min(1, len(path)):] }

func pathText(path []step) string {
	var names []string
	for _, s := range path {
		if _, err := strconv.Atoi(s.name); err != nil && s.name != AnyKey {
			names = append(names, s.name)
		}
	}
	return strings.Join(names, ".")
}

// Same reports whether two expressions are sure to have one value.
func Same(a, b Expr) bool {
	if !a.IsSet() || !b.IsSet() {
		return false
	}
	tracer := a.In.Scope.Tree.Apply
	if text, constant := a.Text(); constant {
		other, alike := b.Text()
		return alike && text == other
	}
	a, b = tracer.Definition(a), tracer.Definition(b)
	return a.In.Scope == b.In.Scope && a.In.Key == b.In.Key && a.Source() == b.Source()
}

// IsEmpty reports whether the origin is null or "".
func (o Origin) IsEmpty() bool {
	if o.Object.Block != nil {
		return false
	}
	value := o.Expr.In.Scope.Tree.Apply.Constant(o.Expr)
	text, constant := asText(value)
	return (value.IsKnown() && value.IsNull()) || (constant && text == "")
}

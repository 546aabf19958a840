package trace

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/kube-cred/kube-cred/internal/terraform/config"
)

// Tracer follows expressions as they are at plan, or at apply.
type Tracer struct {
	tree      *Tree
	applying  bool
	origins   map[query][]Origin
	constants map[Expr]cty.Value
}

func newTracer(tree *Tree, applying bool) *Tracer {
	return &Tracer{tree: tree, applying: applying, origins: map[query][]Origin{}, constants: map[Expr]cty.Value{}}
}

// step is an attribute or an index. name is AnyKey where it is not a constant.
type step struct {
	name string
	key  Key
}

func anyStep() step { return step{AnyKey, Key{Text: AnyKey}} }

func namedStep(name string) step { return step{name, Key{Text: config.Quote(name)}} }

func constantStep(key cty.Value) step {
	switch text, ok := asText(key); {
	case !ok:
		return anyStep()
	case key.Type() == cty.Number:
		return step{text, Key{Text: text}}
	default:
		return namedStep(text)
	}
}

func stepsOf(traversal hcl.Traversal) []step {
	steps := make([]step, 0, len(traversal))
	for _, part := range traversal {
		switch part := part.(type) {
		case hcl.TraverseRoot:
			steps = append(steps, namedStep(part.Name))
		case hcl.TraverseAttr:
			steps = append(steps, namedStep(part.Name))
		case hcl.TraverseIndex:
			steps = append(steps, constantStep(part.Key))
		}
	}
	return steps
}

func (t *Tracer) indexStep(key Expr) step {
	if value := t.Constant(key); value.IsKnown() {
		return constantStep(value)
	}
	return step{AnyKey, Key{Text: key.Source(), Scope: key.In.Scope}}
}

// splatSteps returns what follows [*].
func (t *Tracer) splatSteps(each Expr) []step {
	switch node := each.Node.(type) {
	case *hclsyntax.RelativeTraversalExpr:
		return append(t.splatSteps(each.With(node.Source)), stepsOf(node.Traversal)...)
	case *hclsyntax.IndexExpr:
		return append(t.splatSteps(each.With(node.Collection)), t.indexStep(each.With(node.Key)))
	case *hclsyntax.SplatExpr:
		return slices.Concat(t.splatSteps(each.With(node.Source)), []step{anyStep()}, t.splatSteps(each.With(node.Each)))
	}
	return nil
}

// place is the value at a path inside an expression, or inside an object if that is set.
type place struct {
	Expr
	object Object
	path   []step
}

// Definition follows references, and choices that are already decided, to the expression that gives e its value.
// If that is an attribute of something, it returns the last whole expression on the way.
func (t *Tracer) Definition(e Expr) Expr {
	_, whole := t.resolve(place{Expr: e})
	return whole
}

// resolve goes as far as there is only one way to go.
func (t *Tracer) resolve(p place) (end place, whole Expr) {
	whole = p.Expr
	for hops := 0; t.tree.Spend(1 + len(p.path)/8); hops++ {
		if len(p.path) == 0 && p.object.Block == nil {
			whole = p.Expr
		}
		next, moved := t.advance(p)
		if !moved {
			break
		}
		if p = next; hops > maxReferences {
			t.errTooLong(p.Expr)
		}
	}
	return p, whole
}

func (t *Tracer) errTooLong(at Expr) {
	t.tree.exceed("%s:%d: a value refers to itself, or passes through more than %d references, the limit",
		at.File.Path, at.File.Line(at.Node.Range().Start), maxReferences)
}

func (t *Tracer) advance(p place) (place, bool) {
	if p.object.Block != nil {
		return p, false
	}
	into := func(node hclsyntax.Expression, steps ...step) (place, bool) {
		return place{Expr: p.With(node), path: slices.Concat(steps, p.path)}, true
	}
	switch node := p.Node.(type) {
	case *hclsyntax.ParenthesesExpr:
		return into(node.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return into(node.Wrapped)
	case *hclsyntax.RelativeTraversalExpr:
		return into(node.Source, stepsOf(node.Traversal)...)
	case *hclsyntax.IndexExpr:
		return into(node.Collection, t.indexStep(p.With(node.Key)))
	case *hclsyntax.SplatExpr:
		return into(node.Source, append([]step{anyStep()}, t.splatSteps(p.With(node.Each))...)...)
	case *hclsyntax.ConditionalExpr:
		if branch, decided := t.Branch(p.With(node)); decided {
			return into(branch.Node)
		}
	case *hclsyntax.ObjectConsExpr:
		t.tree.Spend(len(node.Items) / 32)
		for _, item := range slices.Backward(node.Items) {
			if name, ok := config.KeyName(item.KeyExpr); ok && len(p.path) > 0 && name == p.path[0].name {
				return place{Expr: p.With(item.ValueExpr), path: p.path[1:]}, true
			}
		}
	case *hclsyntax.TupleConsExpr:
		if len(p.path) > 0 {
			if i, err := strconv.Atoi(p.path[0].name); err == nil && i >= 0 && i < len(node.Exprs) {
				return place{Expr: p.With(node.Exprs[i]), path: p.path[1:]}, true
			}
		}
	case *hclsyntax.ScopeTraversalExpr:
		return t.follow(p, node.Traversal)
	}
	return p, false
}

// Branch returns the side that a conditional takes, if its condition is a constant.
func (t *Tracer) Branch(e Expr) (Expr, bool) {
	if node, ok := e.Node.(*hclsyntax.ConditionalExpr); ok {
		switch condition, _ := asText(t.Constant(e.With(node.Condition))); condition {
		case "true":
			return e.With(node.TrueResult), true
		case "false":
			return e.With(node.FalseResult), true
		}
	}
	return e, false
}

// follow takes one reference.
func (t *Tracer) follow(p place, traversal hcl.Traversal) (place, bool) {
	address, length := splitAddress(Names(traversal))
	rest := append(stepsOf(traversal[length:]), p.path...)
	if next := Referent(p.Expr); next.IsSet() {
		return place{Expr: next, path: rest}, true
	}
	if each := p.In.Section().Attr("for_each"); address == "each.value" && each != nil {
		return place{Expr: p.In.Expr(each), path: append([]step{t.keyStep(p.In)}, rest...)}, true
	}
	object := p.In.Scope.Object(address)
	if object.Block == nil || object.Block.Type == "locals" {
		return p, false
	}
	if len(rest) > 0 && (object.Block.Attr("count") != nil || object.Block.Attr("for_each") != nil) {
		object.Key, rest = soleKey(object, rest[0].key), rest[1:]
	}
	if object.Block.Type == "module" && len(rest) > 0 {
		for _, callee := range Callees(object) {
			output := callee.Object("output." + rest[0].name)
			if value := output.Expr(output.Section().Attr("value")); value.IsSet() {
				return place{Expr: value, path: rest[1:]}, true
			}
		}
	}
	return place{Expr: p.Expr, object: object, path: rest}, true
}

func (t *Tracer) keyStep(of Object) step {
	if key := of.KeyExpr(); key.IsSet() {
		return t.indexStep(key)
	}
	return anyStep()
}

// KeyExpr returns the object's index, or the zero Expr if it has none or stands for all instances.
func (o Object) KeyExpr() Expr {
	if o.Key.Scope != nil {
		return o.Key.Scope.Parse("(" + o.Key.Text + ")")
	}
	return o.Scope.Parse(o.Key.Text)
}

// soleKey knows that [*] is [0] on a block that count only switches on and off.
func soleKey(object Object, key Key) Key {
	count := object.Expr(object.Block.Attr("count"))
	if key.Text != AnyKey || !count.IsSet() {
		return key
	}
	counts := []hclsyntax.Expression{count.Node}
	if choice, ok := count.Node.(*hclsyntax.ConditionalExpr); ok {
		counts = []hclsyntax.Expression{choice.TrueResult, choice.FalseResult}
	}
	for _, node := range counts {
		if text := count.With(node).Source(); text != "0" && text != "1" {
			return key
		}
	}
	return Key{Text: "0"}
}

// Referent returns what a reference to a local, a called module's variable, count.index or each.key stands for.
// It ignores the rest of the traversal, and is zero for any other reference.
func Referent(reference Expr) Expr {
	node, ok := reference.Node.(*hclsyntax.ScopeTraversalExpr)
	if !ok {
		return Expr{}
	}
	scope, names := reference.In.Scope, Names(node.Traversal)
	switch address := Address(node.Traversal); {
	case address == "":
	case address == "count.index", address == "each.key":
		return reference.In.KeyExpr()
	case names[0] == "local":
		return Object{Scope: scope}.Expr(scope.Module.Local(names[1]))
	case names[0] == "var" && scope.Parent() != nil:
		if given := scope.Call.Block.Attr(names[1]); given != nil {
			return scope.Call.Expr(given)
		}
		variable := scope.Object(address)
		return variable.Expr(variable.Section().Attr("default"))
	}
	return Expr{}
}

// enter guards a recursion. Where it reports true, the caller must call leave.
func (t *Tracer) enter(at Expr) bool {
	if t.tree.depth >= maxReferences {
		t.errTooLong(at)
	}
	if !t.tree.Spend(1) {
		return false
	}
	t.tree.depth++
	return true
}

func (t *Tracer) leave() { t.tree.depth-- }

// Remembered returns the argument of a kubecred_cluster that e reads through after, or the zero Expr.
func (t *Tracer) Remembered(e Expr) Expr {
	if e.IsSet() {
		if end, _ := t.resolve(place{Expr: e}); end.object.Is("resource", "kubecred_cluster") && len(end.path) > 0 {
			return end.object.Arg(end.path[len(end.path)-1].name)
		}
	}
	return Expr{}
}

package trace

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kube-cred/kube-cred/internal/terraform/config"
)

// Object is a block in a scope, or one instance of it under count or for_each.
type Object struct {
	Scope *Scope
	Block *config.Block
	Key   Key
}

// Key picks an instance. It is zero for a block that has only one.
type Key struct {
	// Text is the index as HCL, or AnyKey.
	Text string
	// Scope is where Text has its meaning, and nil for a constant.
	Scope *Scope
}

// AnyKey stands for all of a block's instances, or for one that cannot be told.
const AnyKey = "*"

// Expr is an expression with what gives it meaning. The zero value is an argument that is not set.
type Expr struct {
	Node hclsyntax.Expression
	File *config.File
	// In is the block that it is written in. For a local value only the scope is set.
	In Object
}

// Is reports whether the object is a block of this type, such as "data", whose first label is one of kinds.
func (o Object) Is(blockType string, kinds ...string) bool {
	for _, kind := range kinds {
		if o.Block != nil && o.Block.Type == blockType && o.Block.Labels[0] == kind {
			return true
		}
	}
	return false
}

// Arg returns one of the block's arguments, or the zero Expr if it is not set or is null.
func (o Object) Arg(name string) Expr { return o.Section().Arg(name) }

// Section returns the block's contents. An object with no block has none.
func (o Object) Section() Section {
	if o.Block == nil {
		return Section{Body: &config.Body{}, In: o}
	}
	return Section{Body: o.Block.Body(), In: o}
}

// Reference returns how the object's own scope refers to it.
func (o Object) Reference() string {
	if o.Key.Text == "" {
		return o.Block.Address()
	}
	return o.Block.Address() + "[" + o.Key.Text + "]"
}

// String returns the object's address from the root. Inside a summary it is the module's, since the rest is our own invention.
func (o Object) String() string {
	switch {
	case o.Scope.Module.IsSummary:
		return o.Scope.Call.String()
	case o.Scope.Parent() == nil:
		return o.Reference()
	}
	return o.Scope.Call.String() + "." + o.Reference()
}

// Position returns the block's file and line.
func (o Object) Position() string {
	return fmt.Sprintf("%s:%d", o.Block.File.Path, o.Block.File.Line(o.Block.Range.Start))
}

// Parse reads an expression as if it were written in the scope. It is zero if text does not parse.
func (s *Scope) Parse(text string) Expr {
	node, problems := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if problems.HasErrors() {
		return Expr{}
	}
	return Expr{Node: node, File: &config.File{Text: []byte(text)}, In: Object{Scope: s}}
}

// Expr returns an argument's value as one of this object's. The argument may be nil.
func (o Object) Expr(attr *config.Attr) Expr {
	if attr == nil {
		return Expr{}
	}
	return Expr{Node: attr.Expr, File: attr.File, In: o}
}

// IsSet reports whether there is an expression.
func (e Expr) IsSet() bool { return e.Node != nil }

// With returns a part of e.
func (e Expr) With(node hclsyntax.Expression) Expr { return Expr{Node: node, File: e.File, In: e.In} }

// Source returns the expression as it is written.
func (e Expr) Source() string { return e.File.Source(e.Node.Range()) }

// Text returns the expression's value if that is a constant string.
func (e Expr) Text() (string, bool) {
	if !e.IsSet() {
		return "", false
	}
	return asText(e.In.Scope.Tree.Apply.Constant(e))
}

// Is reports whether the expression is this constant, which may also be written as a string.
func (e Expr) Is(want bool) bool {
	text, _ := e.Text()
	return text == fmt.Sprint(want)
}

// References returns the expression's own references, without following them.
func (e Expr) References() []Expr {
	if !e.IsSet() {
		return nil
	}
	var references []Expr
	for _, traversal := range e.Node.Variables() {
		references = append(references, e.With(&hclsyntax.ScopeTraversalExpr{Traversal: traversal, SrcRange: traversal.SourceRange()}))
	}
	return references
}

// Names returns the names that a traversal starts with, up to its first index.
func Names(traversal hcl.Traversal) []string {
	var names []string
	for _, part := range traversal {
		switch part := part.(type) {
		case hcl.TraverseRoot:
			names = append(names, part.Name)
		case hcl.TraverseAttr:
			names = append(names, part.Name)
		default:
			return names
		}
	}
	return names
}

// Address returns the [config.Block.Address] that a traversal refers to, or "".
func Address(traversal hcl.Traversal) string {
	address, _ := splitAddress(Names(traversal))
	return address
}

// splitAddress also returns how many of the names the address takes up.
func splitAddress(names []string) (address string, length int) {
	switch {
	case len(names) < 2:
		return "", 0
	case names[0] != "data" && names[0] != "ephemeral" && names[0] != "resource":
		return names[0] + "." + names[1], 2
	case len(names) < 3:
		return "", 0
	}
	return strings.TrimPrefix(strings.Join(names[:3], "."), "resource."), 3
}

// Section is the contents of a block, of a nested block or of an object.
type Section struct {
	*config.Body
	In Object
}

// Arg returns an argument, or the zero Expr if it is not set or is null.
func (s Section) Arg(name string) Expr {
	e := s.In.Expr(s.Attr(name))
	if e.IsSet() {
		if value := s.In.Scope.Tree.Apply.Constant(e); value.IsKnown() && value.IsNull() {
			return Expr{}
		}
	}
	return e
}

// Sections returns the nested blocks of a name, or the objects in the argument of that name.
// complete is false if there may be others, in a dynamic block or behind an expression.
func (s Section) Sections(name string) (sections []Section, complete bool) {
	for _, nested := range s.Blocks(name) {
		sections = append(sections, Section{nested.Body, s.In})
	}
	complete = len(s.Dynamic(name)) == 0
	value := s.Arg(name)
	if !value.IsSet() {
		return sections, complete
	}
	tracer := s.In.Scope.Tree.Apply
	items := []Expr{tracer.Definition(value)}
	if list, ok := items[0].Node.(*hclsyntax.TupleConsExpr); ok {
		for _, item := range list.Exprs {
			items = append(items, tracer.Definition(items[0].With(item)))
		}
		items = items[1:]
	}
	for _, item := range items {
		if object, ok := item.Node.(*hclsyntax.ObjectConsExpr); ok {
			sections = append(sections, Section{config.ObjectBody(item.File, object), item.In})
		} else {
			complete = false
		}
	}
	return sections, complete
}

// Address is the [Address] of one of [Expr.References]. It is "" for any other expression.
func (e Expr) Address() string {
	if node, ok := e.Node.(*hclsyntax.ScopeTraversalExpr); ok {
		return Address(node.Traversal)
	}
	return ""
}

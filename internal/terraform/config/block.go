package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Block is a top-level block. Few are ever followed, so its syntax tree is dropped after indexing and parsed again on demand.
type Block struct {
	Type   string
	Labels []string
	File   *File
	Range  hcl.Range
	// Alias is that of a provider block. Source and Version are those of a module call, and Provider that of a resource.
	Alias, Source, Version, Provider string
	// Overrides are the blocks of override files that are merged into this one.
	Overrides []*Block

	loader *Loader
	body   *Body
}

// Body is the inside of a block or of an object, which providers use alike: helm 2 has blocks where helm 3 has objects.
type Body struct {
	File *File
	// Range runs from the opening brace to the closing one.
	Range    hcl.Range
	IsObject bool
	Nested   []*Nested
	attrs    map[string]*Attr
}

// Nested is a block inside another.
type Nested struct {
	Type   string
	Labels []string
	Range  hcl.Range
	*Body
}

// Attr is an argument of a block, or an item of an object.
type Attr struct {
	Name  string
	Expr  hclsyntax.Expression
	File  *File
	Range hcl.Range
	// Overridden is the argument that this one, in an override file, replaces.
	Overridden *Attr
}

// Name returns the block's last label.
func (b *Block) Name() string { return b.Labels[len(b.Labels)-1] }

// Address returns the block as expressions refer to it, such as data.aws_eks_cluster.this.
func (b *Block) Address() string {
	labels := strings.Join(b.Labels, ".")
	switch {
	case b.Type == "resource":
		return labels
	case b.Type == "variable":
		return "var." + labels
	case b.Alias != "":
		return b.Type + "." + labels + "." + b.Alias
	}
	return b.Type + "." + labels
}

// Attr is short for b.Body().Attr(name).
func (b *Block) Attr(name string) *Attr { return b.Body().Attr(name) }

// Body returns the block's contents, with its overrides merged in. Past a limit it is empty, and [Loader.Err] says so.
func (b *Block) Body() *Body {
	if b.body != nil {
		return b.body
	}
	b.body = &Body{File: b.File, attrs: map[string]*Attr{}}
	if text := b.Range.SliceBytes(b.File.Text); b.loader.follow(text) {
		parsed, _ := hclsyntax.ParseConfig(text, b.File.Path, b.Range.Start)
		for _, block := range parsed.Body.(*hclsyntax.Body).Blocks {
			b.body = bodyOf(b.File, block)
		}
	}
	for _, override := range b.Overrides {
		b.body.merge(override.Body())
	}
	return b.body
}

func bodyOf(file *File, block *hclsyntax.Block) *Body {
	body := &Body{File: file, Range: hcl.RangeBetween(block.OpenBraceRange, block.CloseBraceRange), attrs: map[string]*Attr{}}
	for name, attr := range block.Body.Attributes {
		body.attrs[name] = &Attr{Name: name, Expr: attr.Expr, File: file, Range: attr.SrcRange}
	}
	for _, nested := range block.Body.Blocks {
		body.Nested = append(body.Nested, &Nested{nested.Type, nested.Labels, nested.Range(), bodyOf(file, nested)})
	}
	return body
}

// ObjectBody returns the items of an object whose keys are written out.
func ObjectBody(file *File, object *hclsyntax.ObjectConsExpr) *Body {
	body := &Body{File: file, Range: object.Range(), IsObject: true, attrs: map[string]*Attr{}}
	for _, item := range object.Items {
		if name, ok := KeyName(item.KeyExpr); ok {
			body.attrs[name] = &Attr{Name: name, Expr: item.ValueExpr, File: file, Range: hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range())}
		}
	}
	return body
}

func (b *Body) merge(override *Body) {
	for name, attr := range override.attrs {
		attr.Overridden, b.attrs[name] = b.attrs[name], attr
	}
	replaced := map[string]bool{}
	for _, nested := range override.Nested {
		replaced[nested.Type] = true
	}
	b.Nested = append(slices.DeleteFunc(b.Nested, func(nested *Nested) bool { return replaced[nested.Type] }), override.Nested...)
}

// Attr returns the argument of this name, or nil.
func (b *Body) Attr(name string) *Attr { return b.attrs[name] }

// Attrs returns the arguments in the order that they are written.
func (b *Body) Attrs() []*Attr {
	return slices.SortedFunc(maps.Values(b.attrs), func(x, y *Attr) int {
		return cmp.Or(cmp.Compare(x.File.Path, y.File.Path), cmp.Compare(x.Range.Start.Byte, y.Range.Start.Byte))
	})
}

// Blocks returns the nested blocks of a type.
func (b *Body) Blocks(kind string) []*Nested {
	return slices.DeleteFunc(slices.Clone(b.Nested), func(nested *Nested) bool { return nested.Type != kind })
}

// Dynamic returns the dynamic blocks that generate blocks of a type.
func (b *Body) Dynamic(kind string) []*Nested {
	return slices.DeleteFunc(b.Blocks("dynamic"), func(nested *Nested) bool { return !slices.Equal(nested.Labels, []string{kind}) })
}

// String returns the argument's value if it is a plain string, and otherwise "". The argument may be nil.
func (a *Attr) String() string {
	if a == nil {
		return ""
	}
	text, _ := plainString(a.Expr)
	return text
}

// KeyName returns an object's key if it is a name or a plain string.
func KeyName(key hclsyntax.Expression) (string, bool) {
	if name := hcl.ExprAsKeyword(key); name != "" {
		return name, true
	}
	if wrapper, ok := key.(*hclsyntax.ObjectConsKeyExpr); ok {
		key = wrapper.Wrapped
	}
	return plainString(key)
}

func plainString(expr hclsyntax.Expression) (string, bool) {
	template, ok := expr.(*hclsyntax.TemplateExpr)
	if !ok {
		return "", false
	}
	var text strings.Builder
	for _, part := range template.Parts {
		literal, ok := part.(*hclsyntax.LiteralValueExpr)
		if !ok || literal.Val.Type() != cty.String {
			return "", false
		}
		text.WriteString(literal.Val.AsString())
	}
	return text.String(), true
}

package trace

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Provider is the configuration that a resource is managed with. Its Block is nil for the root's implied, empty one.
type Provider struct {
	Object
	// Name is how its own scope refers to it, such as aws.prod.
	Name string
}

// ProviderOf returns the configuration of a resource or data source.
// ok is false if there is none, or if it is one of several under OpenTofu's for_each.
func ProviderOf(resource Object) (provider Provider, ok bool) {
	name, _, _ := strings.Cut(resource.Block.Labels[0], "_")
	return resource.Scope.Provider(cmp.Or(resource.Block.Provider, name))
}

// Provider returns the configuration that a name such as aws or aws.prod has in the scope.
func (s *Scope) Provider(name string) (provider Provider, ok bool) {
	if passed, found := s.passedAs(name); found {
		return s.Parent().Provider(passed)
	}
	own := Provider{s.Object("provider." + name), name}
	switch {
	case own.Block != nil:
		return own, own.Block.Attr("for_each") == nil
	case name == "", strings.Contains(name, "."):
		return own, false
	case s.Parent() == nil:
		return own, true
	}
	// A default configuration is inherited by type, whatever the caller names it.
	kind, caller := s.Module.ProviderType(name), s.Parent()
	for _, block := range caller.Module.Blocks("provider") {
		if caller.Module.ProviderType(block.Name()) == kind {
			return caller.Provider(block.Name())
		}
	}
	return caller.Provider(kind)
}

// IsProxy reports whether a provider block only declares that its module's caller passes one.
func IsProxy(block Object) bool {
	_, passed := block.Scope.passedAs(strings.TrimPrefix(block.Block.Address(), "provider."))
	return passed
}

func (s *Scope) passedAs(name string) (string, bool) {
	if passed := s.Call.Section().Attr("providers"); passed != nil {
		if object, ok := passed.Expr.(*hclsyntax.ObjectConsExpr); ok {
			for _, item := range object.Items {
				if key, ok := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr); ok && providerName(key.Wrapped) == name {
					return providerName(item.ValueExpr), true
				}
			}
		}
	}
	return "", false
}

// providerName also reads the quoted form of Terraform 0.11.
func providerName(node hclsyntax.Expression) string {
	if template, ok := node.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
		value, _ := template.Value(nil)
		text, _ := asText(value)
		return text
	}
	traversal, _ := hcl.AbsTraversalForExpr(node)
	return strings.Join(Names(traversal), ".")
}

package config

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Module is the files of one folder.
type Module struct {
	// Dir is how the user would name the folder, and Real where it is once links are followed.
	Dir, Real string
	Files     []*File
	// Hidden are the files that the dialect does not read: x.tofu for Terraform, and the x.tf beside it for OpenTofu.
	Hidden []string
	// IsSummary marks our own outline of a registry module.
	IsSummary bool

	byType    map[string][]*Block
	byAddress map[string]*Block
	types     map[string]string
}

func newModule(dir, realPath string) *Module {
	return &Module{Dir: dir, Real: realPath, byType: map[string][]*Block{}, byAddress: map[string]*Block{}}
}

// labelCount reports how many labels a top-level block has, if it is one that matters here.
func labelCount(kind string) (count int, known bool) {
	switch kind {
	case "terraform", "locals":
		return 0, true
	case "provider", "module", "variable", "output":
		return 1, true
	case "resource", "data", "ephemeral":
		return 2, true
	}
	return 0, false
}

// index records what a file declares. Override files must come last.
func (m *Module) index(file *File, body *hclsyntax.Body, loader *Loader) {
	m.Files = append(m.Files, file)
	for _, parsed := range body.Blocks {
		if count, known := labelCount(parsed.Type); !known || count != len(parsed.Labels) {
			continue
		}
		loader.declarations++
		block := &Block{Type: parsed.Type, Labels: parsed.Labels, File: file, Range: parsed.Range(), loader: loader}
		text := func(name string) (value string) {
			if attr := parsed.Body.Attributes[name]; attr != nil {
				value, _ = plainString(attr.Expr)
			}
			return value
		}
		switch block.Type {
		case "provider":
			block.Alias = text("alias")
		case "module":
			block.Source, block.Version = text("source"), text("version")
		case "resource", "data", "ephemeral":
			if attr := parsed.Body.Attributes["provider"]; attr != nil {
				block.Provider = strings.Trim(file.Source(attr.Expr.Range()), `"`)
			}
		case "locals":
			loader.declarations += len(parsed.Body.Attributes)
			for name := range parsed.Body.Attributes {
				m.byAddress["local."+name] = block
			}
		}
		m.add(block)
	}
}

func (m *Module) add(block *Block) {
	if len(block.Labels) > 0 {
		if base := m.byAddress[block.Address()]; base != nil && block.File.IsOverride() {
			base.Overrides = append(base.Overrides, block)
			base.Source, base.Version = cmp.Or(block.Source, base.Source), cmp.Or(block.Version, base.Version)
			base.Provider = cmp.Or(block.Provider, base.Provider)
			return
		}
		m.byAddress[block.Address()] = block
	}
	m.byType[block.Type] = append(m.byType[block.Type], block)
}

// Blocks returns the top-level blocks of a type, in order.
func (m *Module) Blocks(kind string) []*Block { return m.byType[kind] }

// Block returns the block with this [Block.Address], or nil. For local.NAME it is the locals block that defines it.
func (m *Module) Block(address string) *Block { return m.byAddress[address] }

// Local returns a local value's definition, or nil.
func (m *Module) Local(name string) *Attr {
	if block := m.byAddress["local."+name]; block != nil {
		return block.Attr(name)
	}
	return nil
}

// Settings returns the blocks of a type inside the module's terraform blocks, with those of override files last.
func (m *Module) Settings(kinds ...string) []*Nested {
	var found []*Nested
	for _, settings := range m.Blocks("terraform") {
		for _, nested := range settings.Body().Nested {
			if slices.Contains(kinds, nested.Type) {
				found = append(found, nested)
			}
		}
	}
	return found
}

// Requirement returns the source and the version constraint that required_providers gives a local name.
func (m *Module) Requirement(name string) (source, constraint string, found bool) {
	for _, required := range m.Settings("required_providers") {
		attr := required.Attr(name)
		if attr == nil {
			continue
		}
		source, constraint, found = "", attr.String(), true
		if object, ok := attr.Expr.(*hclsyntax.ObjectConsExpr); ok {
			entry := ObjectBody(attr.File, object)
			source, constraint = entry.Attr("source").String(), entry.Attr("version").String()
		}
	}
	return source, constraint, found
}

// ProviderType returns the type of provider behind a local name, such as "kubernetes" for k8s.
func (m *Module) ProviderType(name string) string {
	if m.types == nil {
		m.types = map[string]string{}
	}
	if _, known := m.types[name]; !known {
		m.types[name] = name
		if source, _, _ := m.Requirement(name); source != "" {
			m.types[name] = strings.ToLower(path.Base(source))
		}
	}
	return m.types[name]
}

// Downloaded reports whether a path is in a tool's own folder, where an edit would be lost.
func Downloaded(realPath string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(realPath, func(r rune) bool { return r == '/' || r == '\\' }), func(part string) bool {
		return part == ".terraform" || part == ".terragrunt-cache"
	})
}

package fix

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/edit"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// removeUnused takes out the data sources and locals that only the edits have left unused, and says which.
func (p *planner) removeUnused(cures []*cure, texts draft) (done []string) {
	var queue []trace.Expr
	for _, c := range cures {
		for _, e := range c.dropped {
			queue = append(queue, e.References()...)
		}
	}
	removed := map[declarationKey]bool{}
	for ; len(queue) > 0 && p.Spend(1); queue = queue[1:] {
		reference := queue[0]
		object, address := access.BlockOf(reference), reference.Address()
		key := declarationKey{object.Scope.Module, address}
		if removed[key] || !p.isRemovable(object) || p.isUsed(object.Scope.Module, address, texts) {
			continue
		}
		file := object.Block.File
		if text, ok := without(&config.File{Path: file.Path, Text: texts.text(file)}, address); ok {
			texts[file], removed[key] = text, true
			done = append(done, fmt.Sprintf("%s: removed %s, which nothing uses any more", file.Path, address))
			if object.Block.Type == "locals" {
				queue = append(queue, trace.Referent(reference).References()...)
				continue
			}
			for _, attr := range object.Block.Body().Attrs() {
				queue = append(queue, object.Expr(attr).References()...)
			}
		}
	}
	return done
}

// isRemovable allows only blocks that do nothing but give a value.
func (p *planner) isRemovable(o trace.Object) bool {
	if o.Block == nil || !o.Scope.Editable() || len(o.Block.Overrides) > 0 {
		return false
	}
	file := o.Block.File
	if _, shared := p.options.Shared[file.Real]; shared || file.IsJSON() || file.IsOverride() || filepath.Dir(file.Real) != o.Scope.Module.Real {
		return false
	}
	return o.Block.Type == "locals" || (len(o.Block.Body().Nested) == 0 && (access.IsCloudToken(o) ||
		o.Is("data", "aws_eks_cluster", "google_container_cluster", "azurerm_kubernetes_cluster", "aws_caller_identity", "aws_region", "azurerm_client_config") ||
		slices.ContainsFunc(p.Lookups, func(l *access.Lookup) bool { return l.Block == o.Block })))
}

func (p *planner) isUsed(module *config.Module, address string, texts draft) bool {
	names := strings.Split(address, ".")
	p.Spend(len(module.Files) / 16)
	for _, file := range module.Files {
		if text := texts.text(file); bytes.Contains(text, []byte(names[len(names)-1])) && bytes.Contains(text, []byte(names[len(names)-2])) {
			if p.Spend(len(text) / 4096); refersTo(text, names) {
				return true
			}
		}
	}
	if p.hiddenFilesMention(module, address) {
		return true
	}
	for _, folder := range []string{"", "tests"} {
		for _, test := range config.TestFiles(filepath.Join(module.Real, folder)) {
			if mentions(test, address) {
				return true
			}
		}
	}
	return false
}

// refersTo looks for names with dots between, outside comments and plain strings.
func refersTo(text []byte, names []string) bool {
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos)
	matched := 0
	for _, token := range tokens {
		switch {
		case token.Type == hclsyntax.TokenComment, token.Type == hclsyntax.TokenNewline, token.Type == hclsyntax.TokenDot:
		case token.Type == hclsyntax.TokenIdent && string(token.Bytes) == names[matched]:
			if matched++; matched == len(names) {
				return true
			}
		case token.Type == hclsyntax.TokenIdent && string(token.Bytes) == names[0]:
			matched = 1
		default:
			matched = 0
		}
	}
	return false
}

// without returns a file's text with a block or a local taken out.
func without(file *config.File, address string) ([]byte, bool) {
	body, err := file.Parse()
	if err != nil {
		return nil, false
	}
	for _, block := range body.Blocks {
		r := block.Range()
		if name, isLocal := strings.CutPrefix(address, "local."); isLocal {
			attr := block.Body.Attributes[name]
			if block.Type != "locals" || attr == nil {
				continue
			}
			if len(block.Body.Attributes) > 1 {
				r = attr.SrcRange
			}
		} else if block.Type+"."+strings.Join(block.Labels, ".") != address {
			continue
		}
		// Our own comment goes with its block. The user's stay.
		if bytes.HasSuffix(file.Text[:r.Start.Byte], []byte(lookupComment)) {
			start := r.Start.Byte - len(lookupComment)
			file = &config.File{Text: slices.Concat(file.Text[:start], file.Text[r.Start.Byte:])}
			r.Start.Byte, r.End.Byte = start, r.End.Byte-len(lookupComment)
		}
		text, err := edit.Apply(file.Text, []edit.Edit{edit.RemoveParagraph(file, r)})
		return text, err == nil
	}
	return nil, false
}

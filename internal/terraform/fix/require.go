package fix

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/edit"
)

// require makes the block's module ask for a provider, and for a version that has terraform.applying.
func (c *cure) require(name, source string) {
	module := c.scope.Module
	if _, done := c.declared[declarationKey{module, "require " + name}]; done {
		return
	}
	c.record(module, "require "+name, source)

	settings := c.requireVersion()
	entry := fmt.Sprintf("%s = {\nsource = %q\n}\n", name, source)
	lists := slices.DeleteFunc(module.Settings("required_providers"), func(list *config.Nested) bool { return list.File.IsOverride() })
	switch existing, _, required := module.Requirement(name); {
	case required && existing != "" && !strings.EqualFold(path.Base(existing), name):
		c.leave("give that provider another local name, and run fix again", "the module uses the name %s for another provider", name)
	case required:
	case len(lists) == 0:
		settings += "required_providers {\n" + entry + "}\n"
	case lists[0].File.IsJSON() && name == "external":
		// Terraform finds it without an entry.
	default:
		if isOnOneLine(lists[0].Body) {
			entry = fmt.Sprintf("%s = { source = %q }\n", name, source)
		}
		c.additions = append(c.additions, edit.Append(lists[0].Body, edit.Format(entry))...)
	}
	if _, _, required := module.Requirement(name); !required {
		c.addsProvider = true
		c.done = append(c.done, fmt.Sprintf("%s: requires the provider %s", module.Dir, source))
	}
	if settings == "" {
		return
	}
	for _, block := range module.Blocks("terraform") {
		if !block.File.IsJSON() && !block.File.IsOverride() {
			c.additions = append(c.additions, edit.Append(block.Body(), edit.Format(settings))...)
			return
		}
	}
	c.additions = slices.Insert(c.additions, 0, edit.Before(c.block, edit.Format("terraform {\n"+settings+"}"))...)
}

// isOnOneLine reports whether each entry of a list is.
func isOnOneLine(list *config.Body) bool {
	attrs := list.Attrs()
	return len(attrs) > 0 && !slices.ContainsFunc(attrs, func(attr *config.Attr) bool { return attr.Range.Start.Line != attr.Range.End.Line })
}

func versionConstraints(module *config.Module) []*config.Attr {
	var constraints []*config.Attr
	for _, block := range module.Blocks("terraform") {
		if attr := block.Attr("required_version"); attr != nil {
			constraints = append(constraints, attr)
		}
	}
	return constraints
}

func (c *cure) leastVersion() string {
	if strings.HasSuffix(c.block.File.Path, ".tofu") {
		return "1.11"
	}
	return "1.10"
}

// pin returns the obstacle of a required_version that rules out terraform.applying, or nil.
func (c *cure) pin() *Obstacle {
	least := c.leastVersion()
	for _, module := range c.Loader.Modules {
		for _, attr := range versionConstraints(module) {
			if !config.Admits(attr.String(), least, "1000") {
				return &Obstacle{
					fmt.Sprintf("required_version in %s rules out %s, which the cure needs", attr.File.Path, least),
					fmt.Sprintf(`raise it to %s or later, and run fix again; or follow "Before Terraform 1.10" in docs/terraform.md; or wrap Terraform in kube-cred's run`, least),
				}
			}
		}
	}
	return nil
}

// requireVersion raises required_version. If the module has none, it returns the line to add.
func (c *cure) requireVersion() string {
	least := c.leastVersion()
	if pin := c.pin(); pin != nil {
		c.leave(pin.Next, "%s", pin.Reason)
	}
	const reason = "for terraform.applying (OpenTofu has it from 1.11)"
	own := versionConstraints(c.scope.Module)
	if slices.ContainsFunc(own, func(attr *config.Attr) bool { return !config.Admits(attr.String(), "0", least) }) {
		return ""
	}
	for _, attr := range slices.Backward(own) {
		if !attr.File.IsJSON() {
			raised := raise(attr.String(), least)
			c.additions = append(c.additions, edit.Replace(attr, config.Quote(raised))...)
			c.done = append(c.done, fmt.Sprintf("%s: raised required_version from %q to %q, %s", attr.File.Path, attr.String(), raised, reason))
			return ""
		}
	}
	c.done = append(c.done, fmt.Sprintf("%s: set required_version to %q, %s", c.scope.Module.Dir, ">= "+least, reason))
	return fmt.Sprintf("required_version = %q\n", ">= "+least)
}

// raise moves a constraint's lower bound, and keeps the rest.
func raise(constraint, least string) string {
	parts := []string{">= " + least}
	for part := range strings.SplitSeq(constraint, ",") {
		switch part = strings.TrimSpace(part); {
		case part == "", strings.HasPrefix(part, ">"):
		case strings.HasPrefix(part, "~>") && strings.Count(part, ".") == 1:
			parts[0] = "~> " + least
		default:
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ", ")
}

// twinRequirements gives Terraform's files the entry that a fix of OpenTofu's has added to versions.tofu alone.
func (p *planner) twinRequirements() []*cure {
	var cures []*cure
	for _, conn := range p.Connections {
		module := conn.Scope.Module
		usesProvider := conn.Host.Remembered || (conn.Exec != nil && conn.Exec.IsOurs && isEphemeral(conn.Exec.Section.Arg("command")))
		if _, _, required := module.Requirement("kubecred"); usesProvider && !required && len(module.Hidden) > 0 {
			cures = append(cures, p.attempt(conn.Object, Provider, func(c *cure) {
				c.require("kubecred", providerSource)
				c.checkFiles()
			}))
		}
	}
	return cures
}

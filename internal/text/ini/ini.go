// Package ini reads INI files as Python's configparser does, since the AWS CLI,
// gcloud and az all use it. Go's INI libraries differ on inline comments,
// duplicates and continuation lines, and a difference could select another identity.
package ini

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"github.com/kube-cred/kube-cred/internal/sys/environ"
)

// Values maps lower-case keys to values.
type Values map[string]string

// Section is a named group of values.
type Section struct {
	Name   string
	Values Values
}

// File is a list of sections, in order.
type File []Section

// Section returns the named section's values, or nil.
func (f File) Section(name string) Values {
	for _, section := range f {
		if section.Name == name {
			return section.Values
		}
	}
	return nil
}

// Has reports whether the key is present, even with an empty value.
func (v Values) Has(key string) bool {
	_, present := v[key]
	return present
}

// Read parses a file. One that does not exist is empty.
func Read(env environ.Env, path string) (File, error) {
	text, err := env.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	file, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// Parse parses text. Its errors name a line and never quote one, which could be a secret.
func Parse(text string) (File, error) {
	p := parser{seen: map[string]bool{}, defaults: Values{}}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if problem := p.line(line); problem != "" {
			return nil, fmt.Errorf("line %d %s", number, problem)
		}
	}
	p.endValue()
	for i, section := range p.file {
		p.file[i].Values = maps.Clone(p.defaults)
		maps.Copy(p.file[i].Values, section.Values)
	}
	return p.file, nil
}

type parser struct {
	file     File
	seen     map[string]bool
	defaults Values
	current  Values

	key    string
	value  []string
	indent int
}

func (p *parser) line(line string) (problem string) {
	content := strings.TrimSpace(line)
	if content == "" || content[0] == '#' || content[0] == ';' {
		return ""
	}
	indent := strings.Index(line, content)
	if p.key != "" && indent > p.indent {
		p.value = append(p.value, content)
		return ""
	}
	p.endValue()
	p.indent = indent
	if end := strings.LastIndexByte(content, ']'); content[0] == '[' && end > 1 {
		return p.startSection(content[1:end])
	}
	if p.current == nil {
		return "comes before any [section]"
	}
	separator := strings.IndexAny(content, "=:")
	if separator < 1 {
		return "is neither a [section] nor key = value"
	}
	p.key = strings.ToLower(strings.TrimSpace(content[:separator]))
	p.value = []string{strings.TrimSpace(content[separator+1:])}
	if p.current.Has(p.key) {
		return "repeats a key of its section"
	}
	return ""
}

func (p *parser) startSection(name string) (problem string) {
	switch {
	case name == "DEFAULT":
		p.current = p.defaults
	case p.seen[name]:
		return "repeats an earlier [section]"
	default:
		p.seen[name], p.current = true, Values{}
		p.file = append(p.file, Section{Name: name, Values: p.current})
	}
	return ""
}

func (p *parser) endValue() {
	if p.key != "" {
		p.current[p.key] = strings.Join(p.value, "\n")
	}
	p.key = ""
}

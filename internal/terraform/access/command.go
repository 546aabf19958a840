package access

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kube-cred/kube-cred/internal/cloud"
	"github.com/kube-cred/kube-cred/internal/cloud/all"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

const (
	// A placeholder is a number between two of these, which no command line can hold.
	placeholderMark = "\x00"
	maxWords        = 256
)

// Command is a list of arguments. In its words a placeholder stands for each value that is not a constant,
// so that the code that reads kubeconfig entries can read these too.
type Command struct {
	Words []string
	// Conditional is set if some words are not always there, and Partial if there are others that could not be read.
	Conditional, Partial bool

	values []trace.Expr
	visits int
}

// Piece is constant text, or else an expression.
type Piece struct {
	Text string
	Expr trace.Expr
}

// ReadCommand reads a list of arguments, through locals and concat.
func ReadCommand(list trace.Expr) *Command {
	c := &Command{}
	if list.IsSet() {
		c.readList(list)
	}
	return c
}

func (c *Command) readList(list trace.Expr) {
	if c.visits++; c.visits > maxWords {
		c.Partial = true
		return
	}
	list = list.In.Scope.Tree.Apply.Definition(list)
	switch node := list.Node.(type) {
	case *hclsyntax.TupleConsExpr:
		if len(c.Words)+len(node.Exprs) <= maxWords {
			for _, item := range node.Exprs {
				c.Words = append(c.Words, c.Word(list.With(item)))
			}
			return
		}
	case *hclsyntax.ConditionalExpr:
		c.Conditional = true
		c.readList(list.With(node.TrueResult))
		c.readList(list.With(node.FalseResult))
		return
	case *hclsyntax.ForExpr:
		c.Conditional = true
		c.Words = append(c.Words, c.Word(list.With(node.ValExpr)))
		return
	case *hclsyntax.FunctionCallExpr:
		if node.Name == "formatlist" && len(node.Args) == 2 {
			format, _ := list.With(node.Args[0]).Text()
			c.Conditional, c.Words = true, append(c.Words, strings.Replace(format, "%s", c.placeholder(list.With(node.Args[1])), 1))
			return
		}
		if node.Name == "concat" || node.Name == "tolist" {
			for _, part := range node.Args {
				c.readList(list.With(part))
			}
			return
		}
	}
	c.Partial = true
}

// Word returns an expression as a word of the command.
// A constant behind a reference stays a reference, unless it is a flag or a verb.
func (c *Command) Word(e trace.Expr) string {
	if template, ok := e.Node.(*hclsyntax.TemplateExpr); ok && len(e.References()) > 0 {
		// Only the flag is split off, so that its value is one placeholder where it can be.
		if first, _ := e.With(template.Parts[0]).Text(); strings.HasPrefix(first, "-") && strings.Contains(first, "=") && !strings.Contains(first, placeholderMark) {
			for _, part := range template.Parts[1:] {
				first += c.placeholder(e.With(part))
			}
			return first
		}
	}
	if text, constant := e.Text(); constant && !strings.Contains(text, placeholderMark) &&
		(len(e.References()) == 0 || strings.HasPrefix(text, "-") || !c.awaitsValue()) {
		return text
	}
	return c.placeholder(e)
}

// awaitsValue is false for --login too, since a translation depends on its value.
func (c *Command) awaitsValue() bool {
	if len(c.Words) == 0 {
		return false
	}
	last := c.Words[len(c.Words)-1]
	return strings.HasPrefix(last, "-") && !strings.Contains(last, "=") && !slices.Contains([]string{"--login", "-l", "--environment", "-e"}, last)
}

func (c *Command) placeholder(e trace.Expr) string {
	c.values = append(c.values, e)
	return placeholderMark + strconv.Itoa(len(c.values)-1) + placeholderMark
}

// Pieces takes one of the words, or part of one, apart again.
func (c *Command) Pieces(word string) []Piece {
	var pieces []Piece
	for i, text := range strings.Split(word, placeholderMark) {
		if index, err := strconv.Atoi(text); i%2 == 1 && err == nil && index >= 0 && index < len(c.values) {
			pieces = append(pieces, Piece{Expr: c.values[index]})
		} else if text != "" {
			pieces = append(pieces, Piece{Text: text})
		}
	}
	return pieces
}

// Values returns the expressions behind the placeholders.
func (c *Command) Values() []trace.Expr { return c.values }

// cloudBefore returns the cloud whose verb the words name, or "".
func (c *Command) cloudBefore(verb string) string {
	if i := slices.Index(c.Words, verb); i > 0 && all.Named(c.Words[i-1]) != nil {
		return c.Words[i-1]
	}
	return ""
}

// Flags maps our names for the flags that a command gives to their values, which are words.
type Flags map[string]string

// flags reads the words in the spellings of a vendor's plugin, or in ours if that is "".
func (c *Command) flags(cloudName, plugin string) Flags {
	rows := map[string]cloud.Flag{}
	for _, row := range FlagTable(cloudName) {
		spellings := append([]string{row.Name, row.Shorthand, row.Name + "-env"}, row.Aliases...)
		if plugin != "" {
			spellings = strings.FieldsFunc(row.Vendors[plugin], func(r rune) bool { return r == ' ' || r == ',' })
		}
		for _, spelling := range spellings {
			rows[spelling] = row
		}
	}
	flags := Flags{}
	for i, word := range c.Words {
		name, value, attached := strings.Cut(strings.TrimLeft(word, "-"), "=")
		row, known := rows[strings.ReplaceAll(name, "_", "-")]
		if !known || name == "" || !strings.HasPrefix(word, "-") {
			continue
		}
		if !attached && !row.Value.IsSwitch() && i+1 < len(c.Words) {
			value = c.Words[i+1]
		}
		flags[row.Name] = value
	}
	return flags
}

// Has reports whether any of the named flags is given.
func (f Flags) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, given := f[name]
		return given
	})
}

// FlagTable returns a cloud's flags.
func FlagTable(cloudName string) cloud.Table { return all.Named(cloudName).Flags(&cloud.Settings{}) }

// SameValue reports whether a word surely has an expression's value.
func (c *Command) SameValue(word string, e trace.Expr) bool {
	pieces := c.Pieces(word)
	text, constant := e.Text()
	return len(pieces) == 1 && ((constant && text != "" && text == pieces[0].Text) || trace.Same(pieces[0].Expr, e))
}

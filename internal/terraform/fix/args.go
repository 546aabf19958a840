package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// A list that is longer than this is written with a flag on each line.
const maxInlineList = 100

// arg is part of a command line, as HCL: either words, or an expression that gives a list of them.
type arg struct {
	flag  string
	words []string
	list  string
}

type args []arg

func verbs(words ...string) arg {
	var a arg
	for _, word := range words {
		a.words = append(a.words, config.Quote(word))
	}
	return a
}

// flag takes its value as HCL.
func flag(name, value string) arg {
	return arg{flag: name, words: []string{config.Quote("--" + name), value}}
}

// when makes arguments depend on a condition.
func when(condition string, a args) arg {
	return arg{list: condition + " ? " + operand(a.String()) + " : []"}
}

// String returns the list as HCL that is yet to be indented.
func (a args) String() string {
	var lists, lines []string
	flush := func() {
		if inline := "[" + strings.Join(lines, ", ") + "]"; len(lines) > 1 && (len(inline) > maxInlineList || strings.Contains(inline, "\n")) {
			lists = append(lists, "[\n"+strings.Join(lines, ",\n")+",\n]")
		} else if len(lines) > 0 {
			lists = append(lists, inline)
		}
		lines = nil
	}
	for _, part := range a {
		if part.list == "" {
			lines = append(lines, strings.Join(part.words, ", "))
			continue
		}
		flush()
		lists = append(lists, part.list)
	}
	flush()
	switch inline := strings.Join(lists, ", "); {
	case len(lists) == 1:
		return inline
	case len(inline) <= maxInlineList && !strings.Contains(inline, "\n"):
		return "concat(" + inline + ")"
	}
	return "concat(\n" + strings.Join(lists, ",\n") + ",\n)"
}

func (a args) has(name string) bool {
	return slices.ContainsFunc(a, func(part arg) bool { return part.flag == name })
}

// isGiven reports whether a setting can have a value. Providers take "" for none.
func isGiven(e trace.Expr) bool {
	text, constant := e.Text()
	return e.IsSet() && (!constant || text != "")
}

// isOptional reports whether the configuration foresees that a setting is null or "".
func isOptional(e trace.Expr) bool {
	return slices.ContainsFunc(e.In.Scope.Tree.Apply.Origins(e), func(origin trace.Origin) bool {
		return (origin.IsEmpty() && !origin.Altered) || isOptionalVariable(origin)
	})
}

func isOptionalVariable(origin trace.Origin) bool {
	if origin.Object.Block == nil || origin.Object.Block.Type != "variable" || origin.Altered {
		return false
	}
	fallback := origin.Object.Expr(origin.Object.Block.Attr("default"))
	return (fallback.IsSet() && trace.Origin{Expr: fallback}.IsEmpty()) || (origin.Path != "" && fillsInAttributes(origin.Object))
}

// setting repeats one of a provider's settings as a flag. kube-cred refuses an empty value, so an optional one is left out while it is empty.
func (c *cure) setting(name string, e trace.Expr) args {
	switch {
	case !isGiven(e):
		return nil
	case isOptional(e):
		return args{{flag: name, list: fmt.Sprintf(`formatlist("--%s=%%s", compact([%s]))`, name, c.text(e, name))}}
	}
	return args{flag(name, c.text(e, name))}
}

// settings repeats a provider's list as one flag for each item.
func (c *cure) settings(name string, e trace.Expr) args {
	if !e.IsSet() {
		return nil
	}
	return args{{flag: name, list: fmt.Sprintf(`formatlist("--%s=%%s", %s)`, name, c.orEmpty(e, name, "[]"))}}
}

// orEmpty returns a collection that is never null.
func (c *cure) orEmpty(e trace.Expr, what, empty string) string {
	text := c.text(e, what)
	if isOptional(e) {
		return fmt.Sprintf("(%s == null ? %s : %[1]s)", operand(text), empty)
	}
	return text
}

// isPresent is the condition that an optional setting has a value.
func isPresent(text string) string { return "length(compact([" + text + "])) > 0" }

// variable is one of exec's env, with its value as HCL.
type variable struct {
	name, value string
	// condition, if set, must hold for it to be set.
	condition string
}

// identity is how a call is to be who a cloud's provider block is.
type identity struct {
	flags args
	env   []variable
	// needsEnv names the provider's setting that only env can carry.
	needsEnv string
}

// inEnv repeats a provider's setting as a variable, along with those that must be emptied so as not to beat it.
func (c *cure) inEnv(who *identity, section trace.Section, setting, name string, emptied ...string) {
	e := section.Arg(setting)
	if !isGiven(e) {
		return
	}
	value, condition := c.text(e, name), ""
	if isOptional(e) {
		condition = isPresent(value)
	}
	who.env = append(who.env, variable{name, value, condition})
	for _, other := range emptied {
		who.env = append(who.env, variable{other, `""`, condition})
	}
	if who.needsEnv == "" {
		who.needsEnv = setting
	}
}

// envText returns exec's env as HCL. existing is what it already sets, or "".
func envText(existing string, env []variable) string {
	var maps, conditions []string
	if existing != "" {
		maps = append(maps, existing)
	}
	items := map[string]string{}
	for _, v := range env {
		if items[v.condition] == "" {
			conditions = append(conditions, v.condition)
		}
		items[v.condition] += v.name + " = " + v.value + "\n"
	}
	for _, condition := range conditions {
		if object := "{\n" + items[condition] + "}"; condition == "" {
			maps = append(maps, object)
		} else {
			maps = append(maps, condition+" ? "+object+" : {}")
		}
	}
	if len(maps) == 1 {
		return maps[0]
	}
	return "merge(\n" + strings.Join(maps, ",\n") + ",\n)"
}

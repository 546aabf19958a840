// Package trace follows references through locals, variables and modules, to say where a value comes from.
// It has no state and no values of root variables, so it answers with every origin that is possible.
package trace

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/kube-cred/kube-cred/internal/terraform/config"
)

const (
	maxModuleCalls = 20_000
	maxModuleDepth = 32
	// maxReferences bounds a chain of references, and with it the stack.
	maxReferences = 1000
	maxSteps      = 1_000_000
	maxOrigins    = 256
	// A cure parses the value that it moves several times over.
	maxTemplateParts = 5000
)

// Tree is a root module with the modules that it calls.
type Tree struct {
	Root *Scope
	// Scopes holds the root, then each call of a module whose files are at hand.
	Scopes []*Scope
	// Missing are the calls of local modules whose folders do not exist.
	Missing []Object
	Loader  *config.Loader
	// Plan and Apply differ in terraform.applying.
	Plan, Apply *Tracer

	installed    map[string]config.Installed
	steps, depth int
	err          error
}

// Scope is a module as one call sees it.
type Scope struct {
	Tree   *Tree
	Module *config.Module
	// Call is the module block, in the calling scope. It is zero for the root.
	Call Object
	// Downloaded is set for a module that init fetches, and for those that it calls.
	Downloaded bool

	// key is the module's in modules.json.
	key       string
	children  map[*config.Block]*Scope
	instances map[instance]*Scope
}

type instance struct {
	call    Object
	summary bool
}

// Load reads the root module in dir and those that it calls. dataDir is TF_DATA_DIR, if set.
func Load(loader *config.Loader, dir, dataDir string) (*Tree, error) {
	module, err := loader.Load(dir)
	if err != nil {
		return nil, err
	}
	t := &Tree{Loader: loader, installed: config.ReadInstalled(dir, dataDir)}
	t.Root = &Scope{Tree: t, Module: module}
	t.Plan, t.Apply = newTracer(t, false), newTracer(t, true)
	return t, t.loadCalls(t.Root)
}

// Err reports whether tracing has run into a limit, after which its answers are incomplete.
func (t *Tree) Err() error { return cmp.Or(t.err, t.Loader.Err()) }

// Spend counts steps against the limit, and reports whether the work may go on.
func (t *Tree) Spend(steps int) bool {
	if t.steps += steps; t.steps > maxSteps {
		t.exceed("following the configuration's references takes more than %d steps, the limit", maxSteps)
	}
	return t.err == nil
}

func (t *Tree) exceed(format string, args ...any) {
	if t.err == nil {
		t.err = config.Limitf(format, args...)
	}
}

func (t *Tree) loadCalls(scope *Scope) error {
	if t.Scopes = append(t.Scopes, scope); len(t.Scopes) > maxModuleCalls {
		return config.Limitf("the configuration makes more than %d module calls, the limit", maxModuleCalls)
	}
	scope.children = map[*config.Block]*Scope{}
	for _, call := range scope.Module.Blocks("module") {
		child := &Scope{Tree: t, Call: Object{Scope: scope, Block: call}, Downloaded: scope.Downloaded, key: scope.keyOf(call)}
		var dir string
		if installed := t.installed[child.key]; config.IsLocalSource(call.Source) {
			dir = localDir(scope.Module, call.Source)
		} else if installed.Serves(call) {
			dir, child.Downloaded = installed.Dir, true
		} else {
			continue
		}
		if _, err := config.RealPath(dir); errors.Is(err, fs.ErrNotExist) {
			if !child.Downloaded {
				t.Missing = append(t.Missing, child.Call)
			}
			continue
		}
		var err error
		if child.Module, err = t.Loader.Load(dir); err != nil {
			return err
		}
		if err := child.checkAncestors(); err != nil {
			return err
		}
		scope.children[call] = child
		if err := t.loadCalls(child); err != nil {
			return err
		}
	}
	return nil
}

// localDir starts from the real folder where a link would make ".." mean another one.
func localDir(caller *config.Module, source string) string {
	source = filepath.FromSlash(strings.ReplaceAll(source, `\`, "/"))
	short, exact := filepath.Join(caller.Dir, source), filepath.Join(caller.Real, source)
	realShort, _ := config.RealPath(short)
	if realExact, _ := config.RealPath(exact); realShort != realExact {
		return exact
	}
	return short
}

func (s *Scope) keyOf(call *config.Block) string {
	return strings.TrimPrefix(s.key+"."+call.Name(), ".")
}

func (s *Scope) checkAncestors() error {
	depth := 0
	for above := s.Parent(); above != nil; above = above.Parent() {
		if above.Module == s.Module {
			return config.Limitf("%s: %s calls a module that it is itself part of, which is a cycle", s.Call.Position(), s.Call.Block.Address())
		}
		if depth++; depth > maxModuleDepth {
			return config.Limitf("%s: modules are nested more than %d deep, the limit", s.Call.Position(), maxModuleDepth)
		}
	}
	return nil
}

// Parent returns the calling scope, or nil for the root.
func (s *Scope) Parent() *Scope { return s.Call.Scope }

// Contains reports whether other is s, or is called from it at any depth.
func (s *Scope) Contains(other *Scope) bool {
	for other != nil && other != s {
		other = other.Parent()
	}
	return other == s
}

// Editable reports whether an edit to the module's files would last.
func (s *Scope) Editable() bool { return !s.Downloaded && !config.Downloaded(s.Module.Real) }

// Object returns the block with this address. Its Block is nil if there is none.
func (s *Scope) Object(address string) Object {
	return Object{Scope: s, Block: s.Module.Block(address)}
}

// Callees returns the scopes that can answer for a module call: our summary, then the module's own files.
// The summary comes first so that a root gives the same findings before and after init.
func Callees(call Object) []*Scope {
	s := call.Scope
	var scopes []*Scope
	for _, summary := range []bool{true, false} {
		callee, known := s.instances[instance{call, summary}]
		if !known {
			if s.instances == nil {
				s.instances = map[instance]*Scope{}
			}
			callee = s.callee(call, summary)
			s.instances[instance{call, summary}] = callee
		}
		if callee != nil {
			scopes = append(scopes, callee)
		}
	}
	return scopes
}

func (s *Scope) callee(call Object, summary bool) *Scope {
	if summary {
		version := ""
		if installed := s.Tree.installed[s.keyOf(call.Block)]; installed.Serves(call.Block) {
			version = installed.Version
		}
		if module := s.Tree.Loader.Summary(call.Block, version); module != nil {
			return &Scope{Tree: s.Tree, Module: module, Call: call, Downloaded: true}
		}
		return nil
	}
	child := s.children[call.Block]
	if child == nil || child.Call == call {
		return child
	}
	keyed := *child
	keyed.Call, keyed.instances = call, nil
	return &keyed
}

package terraform

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/edit"
	"github.com/kube-cred/kube-cred/internal/terraform/fix"
	"github.com/kube-cred/kube-cred/internal/terraform/rules"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// survey plans several roots together, since they may share files.
type survey struct {
	Options
	overlay  map[string][]byte
	roots    []*root
	failures []error
	shared   map[string]fix.Obstacle
	around   neighbours
	unnamed  map[string]*root
}

// root keeps little of a configuration, so that many roots need no more memory than the largest.
type root struct {
	dir, realPath string
	// found is set for a folder that a search came upon, which may be only a module.
	found bool

	result   fix.Result
	err      error
	modules  []string
	files    map[string]int
	hasTwins bool
}

func newSurvey(options Options, overlay map[string][]byte) *survey {
	s := &survey{
		Options: options, overlay: overlay, shared: map[string]fix.Obstacle{},
		around: neighbours{scanned: map[string]bool{}, users: map[string][]string{}},
	}
	seen := map[string]bool{}
	for _, dir := range options.Dirs {
		folders, err := foldersOf(dir, options.Recursive)
		if err != nil {
			s.failures = append(s.failures, err)
		}
		for _, folder := range folders {
			if realPath, _ := config.RealPath(folder); !seen[realPath] {
				seen[realPath], s.roots = true, append(s.roots, &root{dir: folder, realPath: realPath, found: options.Recursive})
			}
		}
	}
	return s
}

// keepTwins narrows the survey to the roots in which Terraform reads other files than OpenTofu, and reports whether there are any.
func (s *survey) keepTwins() bool {
	s.roots = slices.DeleteFunc(s.roots, func(r *root) bool { return !r.hasTwins || r.err != nil })
	s.failures = nil
	return len(s.roots) > 0
}

func (s *survey) plan(dialect config.Dialect) Outcome {
	called := map[string]bool{}
	for _, r := range s.roots {
		s.planRoot(r, dialect)
		for _, module := range r.modules {
			called[module] = called[module] || module != r.realPath
		}
	}
	s.roots = slices.DeleteFunc(s.roots, func(r *root) bool { return r.found && called[r.realPath] })
	for {
		s.unnamed = map[string]*root{}
		disputed := s.disputedFiles(dialect)
		if len(disputed) == 0 {
			break
		}
		maps.Copy(s.shared, disputed)
		for _, r := range s.roots {
			if slices.ContainsFunc(r.result.Changes, func(change edit.Change) bool { return disputed[change.Real] != fix.Obstacle{} }) {
				s.planRoot(r, dialect)
			}
		}
	}

	outcome := Outcome{Failures: slices.Clone(s.failures)}
	for _, r := range s.roots {
		outcome.add(r.result)
		if r.err == nil {
			outcome.Roots++
		} else if !slices.ContainsFunc(outcome.Failures, func(err error) bool { return err.Error() == r.err.Error() }) {
			outcome.Failures = append(outcome.Failures, r.err)
		}
	}
	return outcome
}

func (s *survey) planRoot(r *root, dialect config.Dialect) {
	*r = root{dir: r.dir, realPath: r.realPath, found: r.found, files: map[string]int{}}
	loader := &config.Loader{Dialect: dialect, Overlay: s.overlay}
	tree, err := trace.Load(loader, r.dir, s.DataDir)
	if err != nil {
		r.err = err
		return
	}
	c := access.Read(tree)
	result, err := fix.Plan(c, fix.Options{Use: cmp.Or(s.Use, fix.Describe), Command: s.Command, Shared: s.shared})
	if layout, unfit := errors.AsType[*fix.LayoutError](err); unfit {
		for i, finding := range result.Findings {
			if finding.Fixable {
				result.Findings[i].Fixable, result.Findings[i].Left, result.Findings[i].Cure = false, layout.Reason, layout.Next
			}
		}
		err = nil
	}
	result.Findings = append(result.Findings, rules.OfRoot(c)...)
	if r.err = cmp.Or(err, tree.Err()); r.err != nil {
		return
	}
	r.result = result
	for _, module := range loader.Modules {
		r.modules, r.hasTwins = append(r.modules, module.Real), r.hasTwins || len(module.Hidden) > 0
		for _, file := range module.Files {
			r.files[file.Real]++
		}
	}
}

// disputedFiles returns the changed files that some user of them does not want changed in just that way.
func (s *survey) disputedFiles(dialect config.Dialect) map[string]fix.Obstacle {
	disputed := map[string]fix.Obstacle{}
	for _, r := range s.roots {
		for _, change := range r.result.Changes {
			if _, known := s.shared[change.Real]; known {
				continue
			}
			if slices.ContainsFunc(s.roots, func(other *root) bool { return !other.agrees(change) }) {
				disputed[change.Real] = differentEdits(change, "several roots or modules")
				continue
			}
			for _, other := range s.outsiders(r, change, dialect) {
				if other.err == nil && !other.agrees(change) {
					disputed[change.Real] = differentEdits(change, "this root and "+other.dir)
				} else if other.err != nil || (other.result.EditsCalls && other.files[change.Real] > 0) {
					disputed[change.Real] = fix.Obstacle{
						Reason: change.Path + " is also used by " + other.dir + ", which the edit could break",
						Next:   "give fix every root that uses it, or a folder above them with --recursive",
					}
				}
			}
		}
	}
	return disputed
}

func differentEdits(change edit.Change, users string) fix.Obstacle {
	return fix.Obstacle{
		Reason: change.Path + " is shared by " + users + ", which need different edits",
		Next:   "give each root a provider block of its own, and run fix again",
	}
}

// outsiders returns the plans of roots that were not named, and that use a changed file too. They are never saved.
func (s *survey) outsiders(r *root, change edit.Change, dialect config.Dialect) []*root {
	var others []*root
	s.around.scanAround(r.realPath, change.Real)
	for _, dir := range s.around.roots(change.Real) {
		if slices.ContainsFunc(s.roots, func(named *root) bool { return named.realPath == dir && named.err == nil }) {
			continue
		}
		if s.unnamed[dir] == nil {
			s.unnamed[dir] = &root{dir: dir, realPath: dir}
			s.planRoot(s.unnamed[dir], dialect)
		}
		others = append(others, s.unnamed[dir])
	}
	return others
}

// agrees reports whether the root makes a change wherever it uses the file.
func (r *root) agrees(change edit.Change) bool {
	uses := r.files[change.Real]
	for _, own := range r.result.Changes {
		if uses > 0 && own.Real == change.Real && bytes.Equal(own.After, change.After) {
			uses--
		}
	}
	return uses == 0
}

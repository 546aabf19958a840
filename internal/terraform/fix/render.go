package fix

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/edit"
)

// draft holds the text of each file that has been edited so far.
type draft map[*config.File][]byte

func (d draft) text(file *config.File) []byte {
	if text, edited := d[file]; edited {
		return text
	}
	return file.Text
}

func (p *planner) render(cures []*cure) (Result, error) {
	var result Result
	byFile := map[*config.File][]edit.Edit{}
	for _, c := range append(cures, p.twinRequirements()...) {
		for _, e := range slices.Concat(c.additions, c.edits) {
			byFile[e.File] = append(byFile[e.File], e)
		}
		result.Done, result.Warnings = append(result.Done, c.done...), append(result.Warnings, c.warnings...)
		result.EditsCalls = result.EditsCalls || c.editsCalls
		result.NeedsInit, result.NeedsApply = result.NeedsInit || c.addsProvider, result.NeedsApply || c.remembers
	}
	texts := draft{}
	for file, edits := range byFile {
		var err error
		if texts[file], err = edit.Apply(file.Text, edits); err != nil {
			return Result{}, errBadEdit(file, err)
		}
	}
	result.Done = append(result.Done, p.removeUnused(cures, texts)...)

	for _, module := range p.Loader.Modules {
		for _, file := range module.Files {
			text, edited := texts[file]
			if !edited || bytes.Equal(text, file.Text) {
				continue
			}
			if _, err := (&config.File{Path: file.Path, Text: text}).Parse(); err != nil {
				return Result{}, errBadEdit(file, err)
			}
			after := file.Encode(edit.KeepFormatted(file.Text, text))
			result.Changes = append(result.Changes, edit.Change{Path: file.Path, Real: file.Real, Before: file.Raw, After: after})
		}
	}
	return result, p.Err()
}

// LayoutError is a file in which the edits would not come out as valid HCL.
type LayoutError struct{ Obstacle }

func (e *LayoutError) Error() string { return e.Reason }

func errBadEdit(file *config.File, err error) error {
	return &LayoutError{Obstacle{fmt.Sprintf("the edits do not fit the layout of %s (%v)", file.Path, err), "run terraform fmt and try again, or " + byHand}}
}

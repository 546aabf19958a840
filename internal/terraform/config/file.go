package config

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const byteOrderMark = "\uFEFF"

// File is one source file.
type File struct {
	// Path is how the user would name it, and Real where it is once links are followed.
	Path, Real string
	// Raw is the file as it is saved.
	Raw []byte
	// Text is what positions refer to: native syntax, with no byte order mark, and LF if every line ended in CRLF.
	Text []byte

	// jsonLines maps the lines of Text back to those of a JSON file.
	jsonLines []int
}

// SyntaxError is a file that does not parse.
type SyntaxError struct {
	Path         string
	Line, Column int
	Summary      string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.Path, e.Line, e.Column, e.Summary)
}

// NewFile prepares a file's bytes for parsing.
func NewFile(path, realPath string, raw []byte) (*File, error) {
	f := &File{Path: path, Real: realPath, Raw: raw, Text: bytes.TrimPrefix(raw, []byte(byteOrderMark))}
	if bytes.HasPrefix(raw, []byte{0xFF, 0xFE}) || bytes.HasPrefix(raw, []byte{0xFE, 0xFF}) {
		return nil, &SyntaxError{path, 1, 1, "The file is UTF-16, and Terraform reads only UTF-8"}
	}
	if countSymbols(f.Text) > maxFileSymbols {
		return nil, Limitf("%s has more than %d words and symbols, the limit for one file", path, maxFileSymbols)
	}
	if f.usesCRLF() {
		f.Text = bytes.ReplaceAll(f.Text, []byte("\r\n"), []byte("\n"))
	}
	if f.IsJSON() {
		return f, f.translateJSON()
	}
	return f, nil
}

func (f *File) usesCRLF() bool {
	count := bytes.Count(f.Raw, []byte("\r\n"))
	return count > 0 && count == bytes.Count(f.Raw, []byte("\n"))
}

// Encode gives an edited Text the byte order mark and line ends of the saved file.
func (f *File) Encode(text []byte) []byte {
	if f.usesCRLF() {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if bytes.HasPrefix(f.Raw, []byte(byteOrderMark)) {
		text = append([]byte(byteOrderMark), text...)
	}
	return text
}

// IsJSON reports whether the file is in JSON syntax, and Text therefore a translation.
func (f *File) IsJSON() bool { return strings.HasSuffix(f.Path, ".json") }

// IsOverride reports whether the file's blocks are merged into those of other files.
func (f *File) IsOverride() bool {
	stem, _ := splitName(filepath.Base(f.Path))
	return stem == "override" || strings.HasSuffix(stem, "_override")
}

// Line returns the line of the saved file that a position is on.
func (f *File) Line(at hcl.Pos) int {
	if len(f.jsonLines) == 0 {
		return at.Line
	}
	return f.jsonLines[min(max(at.Line, 1), len(f.jsonLines))-1]
}

// Source returns the text of a range.
func (f *File) Source(r hcl.Range) string { return string(r.SliceBytes(f.Text)) }

// Parse reads the whole file.
func (f *File) Parse() (*hclsyntax.Body, error) {
	if err := f.checkLimits(); err != nil {
		return nil, err
	}
	parsed, problems := hclsyntax.ParseConfig(f.Text, f.Path, hcl.InitialPos)
	if problems.HasErrors() {
		// Only the summary is kept, since the detail can quote the file.
		at := cmp.Or(problems[0].Subject, &hcl.Range{Start: hcl.InitialPos}).Start
		return nil, &SyntaxError{f.Path, f.Line(at), at.Column, problems[0].Summary}
	}
	return parsed.Body.(*hclsyntax.Body), nil
}

func (f *File) errTooDeep(line int) error {
	return Limitf("%s:%d: an expression is nested more than %d levels deep, the limit", f.Path, line, maxNesting)
}

// splitName returns no extension for a file that neither Terraform nor OpenTofu reads.
func splitName(name string) (stem, extension string) {
	if !strings.HasPrefix(name, ".") {
		for _, extension := range []string{".tf", ".tofu", ".tf.json", ".tofu.json"} {
			if stem, found := strings.CutSuffix(name, extension); found {
				return stem, extension
			}
		}
	}
	return name, ""
}

// IsSourceName reports whether a file of this name is part of its folder's module.
func IsSourceName(name string) bool {
	_, extension := splitName(name)
	return extension != ""
}

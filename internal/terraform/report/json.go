package report

import (
	"path/filepath"

	"github.com/kube-cred/kube-cred/internal/terraform/rules"
)

// Findings is what check -o json prints.
type Findings struct {
	Findings []jsonFinding `json:"findings"`
}

type jsonFinding struct {
	Rule     rules.Rule     `json:"rule"`
	Severity rules.Severity `json:"severity"`
	File     string         `json:"file"`
	Line     int            `json:"line"`
	Provider string         `json:"provider"`
	Message  string         `json:"message"`
	Fixable  bool           `json:"fixable"`
}

// JSON returns findings in the form for programs.
func JSON(findings []rules.Finding) Findings {
	list := make([]jsonFinding, 0, len(findings))
	for _, f := range findings {
		list = append(list, jsonFinding{f.Rule, f.Rule.Severity(), filepath.ToSlash(f.File), f.Line, f.Provider, fullMessage(f), f.Fixable})
	}
	return Findings{list}
}

// fullMessage is for formats that have no field for the cure.
func fullMessage(f rules.Finding) string {
	text := f.Message + "."
	if f.Left != "" {
		text += " fix leaves it: " + f.Left + "."
	}
	return safeLine(text + " Cure: " + f.Cure)
}

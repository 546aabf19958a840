package rules

import (
	"bytes"
	"slices"
	"strings"

	"github.com/kube-cred/kube-cred/internal/terraform/config"
)

const ignoreDirective = "kube-cred:ignore"

// IgnoreComment returns the comment that silences a rule on the block that it is in, or directly above.
func IgnoreComment(rule Rule) string { return "# " + ignoreDirective + " " + string(rule) }

// Silenced reports whether a comment silences a rule on a block.
func Silenced(block *config.Block, rule Rule) bool {
	if slices.ContainsFunc(block.Overrides, func(override *config.Block) bool { return Silenced(override, rule) }) {
		return true
	}
	text := block.File.Text
	start := bytes.LastIndexByte(text[:block.Range.Start.Byte], '\n') + 1
	for start > 0 {
		above := bytes.LastIndexByte(text[:start-1], '\n') + 1
		if line := bytes.TrimSpace(text[above:start]); !bytes.HasPrefix(line, []byte("#")) && !bytes.HasPrefix(line, []byte("/")) {
			break
		}
		start = above
	}
	lastLine, _, _ := bytes.Cut(text[block.Range.End.Byte:], []byte("\n"))
	for line := range strings.Lines(string(text[start : block.Range.End.Byte+len(lastLine)])) {
		before, after, _ := strings.Cut(line, ignoreDirective+" ")
		opener := strings.TrimSpace(before)
		isComment := strings.HasSuffix(opener, "#") || strings.HasSuffix(opener, "//") || strings.HasSuffix(opener, "/*")
		if words := strings.Fields(strings.ReplaceAll(after, ", ", ",")); isComment && len(words) > 0 && slices.Contains(strings.Split(words[0], ","), string(rule)) {
			return true
		}
	}
	return false
}

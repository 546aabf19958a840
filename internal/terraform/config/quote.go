package config

import (
	"fmt"
	"strings"
)

// Quote returns the HCL string whose value is text, whatever text holds.
func Quote(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if c := text[i]; (c == '$' || c == '%') && strings.HasPrefix(text[i+1:], "{") {
			// Doubling is HCL's own escape here, but it is ambiguous after another $ or %.
			fmt.Fprintf(&out, `\u%04x`, c)
		} else {
			out.WriteString(escape(c))
		}
	}
	return `"` + out.String() + `"`
}

func escape(c byte) string {
	switch {
	case c == '"', c == '\\':
		return string([]byte{'\\', c})
	case c == '\n':
		return `\n`
	case c < ' ':
		return fmt.Sprintf(`\u%04x`, c)
	}
	return string([]byte{c})
}

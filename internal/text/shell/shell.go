// Package shell writes commands for a person to paste: for PowerShell on Windows, and for a POSIX shell elsewhere.
package shell

import (
	"runtime"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/kube-cred/kube-cred/internal/text/plain"
)

const onWindows = runtime.GOOS == "windows"

// Join quotes the words that need it.
func Join(words ...string) string {
	if !onWindows {
		return shellquote.Join(words...)
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || !plain.Only(word, `-_.:/\=`) {
			quoted[i] = powerShellString(word)
		}
	}
	return strings.Join(quoted, " ")
}

// Setting goes before a command, to give it a variable.
func Setting(name, value string) string {
	if onWindows {
		return "$env:" + name + "=" + powerShellString(value) + "; "
	}
	return name + "=" + Join(value) + " "
}

// Discard goes after a command, to drop its output.
func Discard() string {
	if onWindows {
		return " >$null"
	}
	return " >/dev/null"
}

func powerShellString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

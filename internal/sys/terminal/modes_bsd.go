//go:build unix && !linux

package terminal

import "golang.org/x/sys/unix"

const getModes = unix.TIOCGETA

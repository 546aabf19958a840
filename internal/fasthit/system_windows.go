package fasthit

import "io/fs"

// Windows always takes the ordinary path: to learn who owns a file there takes a package that would make us late.

func executable() (string, bool)                { return "", false }
func owner(fs.FileInfo) int64                   { return 0 }
func readPrivate(string, string) ([]byte, bool) { return nil, false }

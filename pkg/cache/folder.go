package cache

import (
	"path/filepath"

	"github.com/kube-cred/kube-cred/internal/sys/privatedir"
)

const (
	tokenFolder = "kube-cred-tokens"
	loginFolder = "kube-cred-logins"
	lockFolder  = "kube-cred-locks"
)

func (c *Cache) folder(name string) privatedir.Dir { return privatedir.Dir(filepath.Join(c.Dir, name)) }

// Package lastfailure keeps why get-token last failed, since Terraform shows only a plugin's exit code.
package lastfailure

import (
	"path/filepath"
	"time"

	"github.com/kube-cred/kube-cred/internal/sys/privatedir"
)

const (
	folder        = "kube-cred-state"
	fileName      = "last-failure.json"
	formatVersion = 1
)

// Failure holds no secret.
type Failure struct {
	Time     time.Time `json:"time"`
	Command  string    `json:"command"`
	ExitCode int       `json:"exitCode"`
	Message  string    `json:"message"`
	Hint     string    `json:"hint"`
}

type stored struct {
	Version int `json:"version"`
	Failure
}

// Store is the directory that holds the record. An empty one keeps nothing.
type Store string

func (s Store) dir() privatedir.Dir { return privatedir.Dir(filepath.Join(string(s), folder)) }

// Save replaces the record. It reports no trouble, which would only hide the failure itself.
func (s Store) Save(failure Failure) {
	if s != "" {
		_ = privatedir.WriteJSON(s.dir(), fileName, stored{formatVersion, failure})
	}
}

// Load returns nil if there is no record.
func (s Store) Load() *Failure {
	if s == "" {
		return nil
	}
	record, err := privatedir.ReadJSON[stored](s.dir(), fileName)
	if err != nil || record.Version != formatVersion {
		return nil
	}
	return &record.Failure
}

// Clear removes the record.
func (s Store) Clear() error {
	if s == "" {
		return nil
	}
	return s.dir().Remove(fileName)
}

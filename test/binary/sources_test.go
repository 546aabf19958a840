//go:build unix

package binary

import (
	"encoding/binary"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/kube-cred/kube-cred/test/fakecloud"
	"github.com/kube-cred/kube-cred/test/sandbox"
)

// source is one way of logging in. Called again with another name, become changes the identity in place.
type source struct {
	name string
	// askedEachTime is set where a second call may still make a request or run a program.
	askedEachTime bool
	become        func(b *sandbox.Box, name string) (user string, args []string)
}

func onEverySource(t *testing.T, test func(*testing.T, *sandbox.Box, source)) {
	t.Helper()
	t.Parallel()
	for _, s := range slices.Concat(eksSources(), gkeSources(), aksSources()) {
		t.Run(s.name, func(t *testing.T) { test(t, sandbox.New(t), s) })
	}
}

func TestEverySourceGivesItsIdentityAndFollowsAChange(t *testing.T) {
	onEverySource(t, func(t *testing.T, b *sandbox.Box, s source) {
		alice, args := s.become(b, "alice")
		first := b.WantUser(alice, args...)
		requests, runs := len(b.Cloud.Requests("")), b.Runs.Load()

		second := b.Run(append(args, "--verbose")...).Is(alice).OK("kube-cred: source: ")
		if !s.askedEachTime {
			b.WantRequests("", requests)
			sandbox.WantEqual(t, "the count of programs run", b.Runs.Load(), runs)
			sandbox.WantEqual(t, "the second token", second.Credential().Token, first.Credential().Token)
			second.OK("cache hit")
		}

		bob, args := s.become(b, "bob")
		b.WantUser(bob, args...)
		b.WantRequests("stray", 0)
		b.Run("cache", "list").OK()
	})
}

func TestFilesWorkAsPeopleSaveThem(t *testing.T) {
	windows := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text+"\n", "\n", "\r\n") }
	powershell := func(text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(windows(text))) {
			data = binary.LittleEndian.AppendUint16(data, unit)
		}
		return string(data)
	}
	onEverySource(t, func(_ *testing.T, b *sandbox.Box, s source) {
		for _, save := range []func(string) string{windows, powershell, strings.TrimSpace} {
			b := b.Another()
			alice, args := s.become(b, "alice")
			b.Must(filepath.WalkDir(b.Home, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(path, ".pfx") {
					b.Write(path, save(b.Read(path)))
				}
				return err
			}))
			b.WantUser(alice, args...)
		}
	})
}

// The sandbox fails any run that shows a secret, so this only has to walk the error paths.
func TestNoSourceLeaksASecretWhenItFails(t *testing.T) {
	onEverySource(t, func(t *testing.T, b *sandbox.Box, s source) {
		_, args := s.become(b, "alice")
		args = append(args, "--verbose", "--refresh")
		b.Run(args...).OK()
		var routes []string
		for _, request := range b.Cloud.Requests("") {
			// Other sources ask the instance only for a region, and can do without.
			if request.Name != "imds" || s.name == "eks instance" {
				routes = append(routes, request.Name)
			}
		}
		slices.Sort(routes)

		for _, route := range slices.Compact(routes) {
			for _, status := range []int{http.StatusBadRequest, http.StatusOK} {
				b := b.Another()
				_, args := s.become(b, "alice")
				b.Cloud.Break(route, fakecloud.Echo(status), fakecloud.Always)
				if result := b.Run(append(args, "--verbose")...); result.Code == 0 || result.Stdout != "" {
					t.Errorf("with %s broken, want a failure from %v", route, result)
				}
				b.Cloud.Break(route, nil, 0)
				b.Run("doctor").Exits(1, "get-token last failed")
			}
		}

		b.Must(filepath.WalkDir(b.Home, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(path, b.CacheDir()) {
				whole := b.Read(path)
				for _, damaged := range []string{whole[:len(whole)*3/4], fakecloud.Secret() + "\n" + whole} {
					b.Write(path, damaged)
					b.Run(args...)
				}
				b.Write(path, whole)
			}
			return err
		}))
	})
}

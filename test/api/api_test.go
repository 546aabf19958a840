// Package api holds each release to its promise: what it offered keeps working.
package api

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

// releases are the commits that were released.
var releases = []string{"9e3a396"}

const repository = "../.."

func run(t *testing.T, dir, program string, args ...string) []byte {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr = dir, &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return output
}

// checkOut unpacks a release. Outside CI, a copy of the source with no history skips the test.
func checkOut(t *testing.T, commit string) string {
	t.Helper()
	if err := exec.CommandContext(t.Context(), "git", "cat-file", "-e", commit+"^{commit}").Run(); err != nil && os.Getenv("CI") == "" {
		t.Skipf("release %s is not in this checkout's history", commit)
	}
	dir := t.TempDir()
	archive := tar.NewReader(bytes.NewReader(run(t, repository, "git", "archive", commit)))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		if err == nil && header.Typeflag == tar.TypeReg {
			err = unpack(filepath.Join(dir, filepath.Clean(header.Name)), archive)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func unpack(path string, content io.Reader) error {
	data, err := io.ReadAll(content)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func TestReleasesStillHold(t *testing.T) {
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			old := checkOut(t, release)
			t.Run("Go API", func(t *testing.T) {
				for _, change := range apidiff.ModuleChanges(loadAPI(t, old), loadAPI(t, repository)).Changes {
					if !change.Compatible {
						t.Error(change.Message)
					}
				}
			})
			t.Run("commands and flags", func(t *testing.T) { compareCommands(t, build(t, old), build(t, repository), nil) })
		})
	}
}

func loadAPI(t *testing.T, dir string) *apidiff.Module {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Dir: dir, Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}, "./pkg/...")
	if err != nil || len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("loading the packages in %s: %v", dir, err)
	}
	module := &apidiff.Module{Path: loaded[0].Module.Path}
	for _, p := range loaded {
		module.Packages = append(module.Packages, p.Types)
	}
	return module
}

// program is a built kube-cred that is only ever asked for help.
type program struct {
	t    *testing.T
	path string
}

func build(t *testing.T, dir string) program {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kube-cred.exe")
	run(t, dir, "go", "build", "-ldflags=-s -w", "-o", path, "./cmd/kube-cred")
	return program{t, path}
}

func (p program) help(args ...string) string {
	command := exec.CommandContext(p.t.Context(), p.path, append(slices.Clip(args), "--help")...)
	command.Env = []string{"HOME=" + filepath.Dir(p.path), "KUBE_CRED_NO_CACHE=1", "GORACE=atexit_sleep_ms=0"}
	output, _ := command.CombinedOutput()
	return string(output)
}

var (
	commandList = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	aliasList   = regexp.MustCompile(`Aliases:\n  (.*)`)
	flagLine    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S)?`)
)

// hiddenFlags are the vendors' flags, which help leaves out. Those that a release took, we must take.
const hiddenFlags = `--version --role=x --name=x --assume-role-arn=x --endpoint-url=x --debug --output=json --color=x --cli-read-timeout=1
--cli-connect-timeout=1 --cli-binary-format=x --cli-error-format=x --no-paginate --no-cli-pager --no-cli-auto-prompt --no-verify-ssl=false
--no-sign-request=false --cli-auto-prompt=false --cluster=x --cluster-name=x --project=x --location=x --endpoint=dns
--use_application_default_credentials --use_edge_cloud=false -v=1 --v=1 --logtostderr --alsologtostderr --token-cache-dir=x
--disable-environment-override --legacy=false --pop-enabled=false`

func compareCommands(t *testing.T, old, current program, path []string) {
	t.Helper()
	before, after := old.help(path...), current.help(path...)
	name := strings.Join(append([]string{"kube-cred"}, path...), " ")
	if !strings.Contains(after, "Usage:\n  "+name) {
		t.Errorf("the command %s is gone", name)
		return
	}
	if aliases := aliasList.FindStringSubmatch(before); aliases != nil && !strings.Contains(after, aliases[1]) {
		t.Errorf("%s has lost one of its names: %s", name, aliases[1])
	}
	flags := map[string][]string{}
	for _, flag := range flagLine.FindAllStringSubmatch(after, -1) {
		flags[flag[2]] = flag
	}
	for _, flag := range flagLine.FindAllStringSubmatch(before, -1) {
		if now := flags[flag[2]]; now == nil || (flag[1] != "" && now[1] != flag[1]) || (flag[3] == "") != (now[3] == "") {
			t.Errorf("%s has lost or changed %s", name, strings.TrimSpace(flag[0]))
		}
	}

	if commands := commandList.FindStringSubmatch(before); commands != nil {
		for line := range strings.Lines(commands[1]) {
			compareCommands(t, old, current, append(slices.Clip(path), strings.Fields(line)[0]))
		}
	} else if slices.Contains([]string{"eks", "gke", "aks"}, path[0]) {
		for _, flag := range strings.Fields(hiddenFlags) {
			args := append(slices.Clip(path), flag)
			if !strings.Contains(current.help(args...), "Usage:") && strings.Contains(old.help(args...), "Usage:") {
				t.Errorf("%s no longer takes %s", name, flag)
			}
		}
	}
}

//go:build unix

package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const programsVariable = "KUBE_CRED_TEST_PROGRAM_"

// Call is how a stand-in program was run.
type Call struct {
	Args, Env []string
}

// Flag returns the value that follows a flag, or "".
func (c Call) Flag(name string) string {
	if i := slices.Index(c.Args, name); i >= 0 && i+1 < len(c.Args) {
		return c.Args[i+1]
	}
	return valueAfter(c.Args, name+"=")
}

// Getenv returns one of the program's variables.
func (c Call) Getenv(name string) string { return valueAfter(c.Env, name+"=") }

func valueAfter(words []string, prefix string) string {
	for _, word := range words {
		if value, found := strings.CutPrefix(word, prefix); found {
			return value
		}
	}
	return ""
}

// Reply is what a stand-in program prints and exits with.
type Reply struct {
	Stdout, Stderr string
	Code           int
}

// Program puts a program on the box's PATH whose every run calls act, here in the test.
func (b *Box) Program(name string, act func(Call) Reply) {
	b.T.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call Call
		_ = json.NewDecoder(r.Body).Decode(&call)
		b.Runs.Add(1)
		b.WantNoSecret(strings.Join(call.Args, " "))
		_ = json.NewEncoder(w).Encode(act(call))
	}))
	b.T.Cleanup(server.Close)
	self, err := os.Executable()
	b.Must(err)
	b.Link(name, self)
	b.Set(programsVariable+name, server.URL)
}

// Prints is a program that always prints the same.
func Prints(stdout string) func(Call) Reply { return func(Call) Reply { return Reply{Stdout: stdout} } }

// playProgram does not return if the test binary was run under the name of a stand-in program.
func playProgram() {
	address := os.Getenv(programsVariable + filepath.Base(os.Args[0]))
	if address == "" {
		return
	}
	reply, err := askTest(address)
	if err != nil {
		reply = Reply{Stderr: err.Error(), Code: 99}
	}
	_, _ = fmt.Fprint(os.Stdout, reply.Stdout)
	_, _ = fmt.Fprint(os.Stderr, reply.Stderr)
	os.Exit(reply.Code)
}

func askTest(address string) (reply Reply, err error) {
	body, err := json.Marshal(Call{os.Args[1:], os.Environ()})
	if err != nil {
		return reply, err
	}
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply, err
}

//go:build !windows

package gke

import "github.com/kube-cred/kube-cred/internal/sys/environ"

func productName(env environ.Env) string {
	name, _ := env.ReadText("/sys/class/dmi/id/product_name")
	return name
}

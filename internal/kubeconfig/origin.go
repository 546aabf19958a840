package kubeconfig

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kube-cred/kube-cred/internal/kubeconfig/yamldoc"
)

const extensionName = "kube-cred"

// origin says which of a cloud's clusters an entry was written for, where its name does not.
// It is stored among the cluster's extensions, which clients keep and ignore.
type origin struct {
	ID     string `yaml:"id"`
	Server string `yaml:"server"`
}

// ID returns the ARN or resource name that the entry was written for, or "" if it has none or now leads elsewhere.
func (c Cluster) ID() string {
	if c.Origin.Server != c.Server {
		return ""
	}
	return c.Origin.ID
}

// UnmarshalYAML picks ours from a list of extensions. Other tools' may have any shape.
func (o *origin) UnmarshalYAML(extensions *yaml.Node) error {
	if i := slices.IndexFunc(extensions.Content, isOurs); i >= 0 {
		type plain origin
		if body := yamldoc.ValueOf(extensions.Content[i], "extension"); body != nil {
			_ = body.Decode((*plain)(o))
		}
	}
	return nil
}

func isOurs(extension *yaml.Node) bool {
	name := yamldoc.ValueOf(extension, "name")
	return name != nil && name.Value == extensionName
}

func setOrigin(cluster *yaml.Node, value origin) {
	extensions := yamldoc.ListAt(cluster, "extensions")
	i := slices.IndexFunc(extensions.Content, isOurs)
	if i < 0 {
		i, extensions.Content = len(extensions.Content), append(extensions.Content, &yaml.Node{Kind: yaml.MappingNode})
		yamldoc.SetString(extensions.Content[i], "name", extensionName)
	}
	body := yamldoc.MappingAt(extensions.Content[i], "extension")
	yamldoc.SetString(body, "id", value.ID)
	yamldoc.SetString(body, "server", value.Server)
}

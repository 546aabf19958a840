package kubeconfig

import "slices"

// RemoveContexts takes out contexts, and those of their clusters and users that nothing else uses.
// Names that the entries in keep use stay: they were put after the files were read.
func (c *Config) RemoveContexts(names []string, keep []Entry) {
	clusters, users := map[string]bool{}, map[string]bool{}
	for _, entry := range keep {
		clusters[entry.ClusterName], users[entry.UserName] = true, true
	}
	for _, file := range c.files {
		for _, item := range file.content.Contexts {
			if !slices.Contains(names, item.Name) || c.Contexts[item.Name].File != file {
				clusters[item.Context.Cluster], users[item.Context.User] = true, true
			}
		}
	}
	for _, name := range names {
		context := c.Contexts[name]
		context.File.remove(contextList, name)
		removeUnused(c.Clusters[context.Value.Cluster], clusterList, clusters)
		removeUnused(c.Users[context.Value.User], userList, users)
	}
}

func removeUnused[T Cluster | User](entry Defined[T], list string, used map[string]bool) {
	if entry.File != nil && !used[entry.Name] && entry.File.Writable() {
		entry.File.remove(list, entry.Name)
		used[entry.Name] = true
	}
}

package gke_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kube-cred/kube-cred/pkg/cred"
	"github.com/kube-cred/kube-cred/pkg/gke"
)

// The identity comes from the environment, here from GOOGLE_CREDENTIALS.
func ExampleNewSource() {
	source, err := gke.NewSource(gke.Options{}, cred.Runtime{})
	if err != nil {
		log.Fatal(err)
	}
	credential, err := source.Credential(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(credential.Identity)
	// Output: deployer@acme.iam.gserviceaccount.com
}

func ExampleDescribe() {
	options := gke.Options{ClusterName: "prod", Project: "acme", Location: "us-central1"}
	cluster, err := gke.Describe(context.Background(), options, cred.Runtime{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cluster.Name, cluster.Status)
	// Output: prod RUNNING
}

func ExampleList() {
	clusters, err := gke.List(context.Background(), gke.Options{Project: "acme"}, cred.Runtime{})
	if err != nil {
		log.Fatal(err)
	}
	for _, cluster := range clusters {
		fmt.Println(cluster.Name, cluster.Location)
	}
	// Output: prod us-central1
}

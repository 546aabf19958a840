package aks_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kube-cred/kube-cred/pkg/aks"
	"github.com/kube-cred/kube-cred/pkg/cred"
)

const subscription = "5b5c0000-0000-4000-8000-000000000001"

// The identity comes from the environment, here from ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET.
func ExampleNewSource() {
	source, err := aks.NewSource(aks.Options{}, cred.Runtime{})
	if err != nil {
		log.Fatal(err)
	}
	credential, err := source.Credential(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(credential.Identity)
	// Output: application deployer
}

func ExampleDescribe() {
	options := aks.Options{ClusterName: "prod", ResourceGroup: "rg", Subscription: subscription}
	cluster, err := aks.Describe(context.Background(), options, cred.Runtime{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cluster.Name, cluster.Status, cluster.Access.Credential)
	// Output: prod Succeeded entra
}

func ExampleList() {
	clusters, err := aks.List(context.Background(), aks.Options{Subscription: subscription}, cred.Runtime{})
	if err != nil {
		log.Fatal(err)
	}
	for _, cluster := range clusters {
		fmt.Println(cluster.Name, cluster.Access.ResourceGroup, cluster.Location)
	}
	// Output: prod rg eastus
}

package aks

import (
	"testing"
	"time"
)

func TestRetriesOutlastAnUpdateOfTheMetadataService(t *testing.T) {
	var total time.Duration
	for attempt := 1; attempt < imdsAttempts; attempt++ {
		total += imdsBackoff(attempt)
	}
	if total <= 70*time.Second {
		t.Errorf("the waits add up to %s, and an update takes up to 70s", total)
	}
}

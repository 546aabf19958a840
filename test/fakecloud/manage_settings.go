package fakecloud

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
)

// Hosting starts and stops the API servers of the clusters that a client creates. It must not call the cloud.
type Hosting interface {
	Create(name string) Cluster
	Delete(name string)
}

func (r call) object() (body object) {
	_ = json.Unmarshal(r.body, &body)
	return body
}

// answerWith gives a lookup's answer, and in it the settings that a Terraform provider expects to read back.
func (r call) answerWith(lookUp func(call), settings object) {
	lookup, recorder := r, httptest.NewRecorder()
	lookup.writer = recorder
	lookUp(lookup)
	var reply object
	if recorder.Code != http.StatusOK || json.Unmarshal(recorder.Body.Bytes(), &reply) != nil {
		maps.Copy(r.writer.Header(), recorder.Header())
		r.text(recorder.Code, recorder.Body.String())
		return
	}
	r.json(http.StatusOK, merged(reply, settings))
}

// merged prefers the second object's values, at every depth.
func merged(under, over object) object {
	both := object{}
	maps.Copy(both, under)
	for name, value := range over {
		lower, lowerIsObject := both[name].(object)
		if upper, upperIsObject := value.(object); lowerIsObject && upperIsObject {
			value = merged(lower, upper)
		}
		both[name] = value
	}
	return both
}

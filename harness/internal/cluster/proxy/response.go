package proxy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Response is a reply on its way to the program. Errors and the replies to writes have been read; others still stream.
type Response struct {
	HTTP *http.Response
	body []byte
}

func (r *Response) setBody() {
	r.HTTP.Body = io.NopCloser(bytes.NewReader(r.body))
	r.HTTP.ContentLength = int64(len(r.body))
}

// Code returns the HTTP status.
func (r *Response) Code() int { return r.HTTP.StatusCode }

// Message returns what an error reply says.
func (r *Response) Message() string {
	if r.Code() < http.StatusBadRequest {
		return ""
	}
	var status metav1.Status
	raw, ok := unwrap(r.body)
	if ok {
		_ = status.Unmarshal(raw)
	} else if json.Unmarshal(r.body, &status) != nil {
		status.Message = strings.TrimSpace(string(r.body[:min(len(r.body), 1024)]))
	}
	return cmp.Or(status.Message, http.StatusText(r.Code()))
}

// Name returns the name of the object in the reply to a write, which the server may have made up.
func (r *Response) Name() string { return readMetadata(r.body).Name }

// Reply returns an error as the server would send it to this request.
func Reply(request *Request, status metav1.Status) *Response {
	protobuf := strings.HasPrefix(request.HTTP.Header.Get("Accept"), runtime.ContentTypeProtobuf)
	response := &Response{body: encodeStatus(status, protobuf), HTTP: &http.Response{
		StatusCode: int(status.Code), Request: request.HTTP,
		Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}, "Cache-Control": {"no-cache, private"}},
	}}
	if protobuf {
		response.HTTP.Header.Set("Content-Type", runtime.ContentTypeProtobuf)
	}
	response.setBody()
	return response
}

// protobufMagic starts every object in Kubernetes' protobuf encoding.
var protobufMagic = []byte("k8s\x00")

// unwrap returns the message inside a protobuf object's envelope.
func unwrap(data []byte) ([]byte, bool) {
	rest, isProtobuf := bytes.CutPrefix(data, protobufMagic)
	var envelope runtime.Unknown
	if !isProtobuf || envelope.Unmarshal(rest) != nil {
		return nil, false
	}
	return envelope.Raw, true
}

func encodeStatus(status metav1.Status, protobuf bool) []byte {
	status.APIVersion = "v1"
	status.Kind = "Status"
	status.Status = metav1.StatusFailure
	if !protobuf {
		data, _ := json.Marshal(status) // plain fields, which always encode
		return append(data, '\n')
	}
	raw, _ := status.Marshal()
	envelope, _ := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "v1", Kind: "Status"}, Raw: raw}).Marshal()
	return append(bytes.Clone(protobufMagic), envelope...)
}

// readMetadata returns the metadata of an object of any type, in protobuf, JSON or YAML. Of anything else it is empty.
func readMetadata(data []byte) metav1.ObjectMeta {
	var partial metav1.PartialObjectMetadata
	decode(data, &partial) // in protobuf, metadata is field 1 of every type
	return partial.ObjectMeta
}

// Decode reads the object in the reply to a write, as far as it can be read.
func (r *Response) Decode(into interface{ Unmarshal([]byte) error }) { decode(r.body, into) }

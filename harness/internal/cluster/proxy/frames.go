package proxy

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// Frame is one event of a watch, with the bytes that the server sent for it.
type Frame struct {
	Raw  []byte
	Type watch.EventType
	Meta metav1.ObjectMeta
}

// EndsList reports whether the frame is the bookmark that ends a streamed list.
func (f Frame) EndsList() bool {
	return f.Type == watch.Bookmark && f.Meta.Annotations[metav1.InitialEventsAnnotationKey] == "true"
}

// Frames reads a watch's reply frame by frame.
type Frames struct {
	body    *bufio.Reader
	decoder *json.Decoder // nil for protobuf
}

// ReadFrames returns a reader of the body, whose encoding the content type tells.
func ReadFrames(body io.Reader, contentType string) *Frames {
	f := &Frames{body: bufio.NewReader(body)}
	if !strings.HasPrefix(contentType, runtime.ContentTypeProtobuf) {
		f.decoder = json.NewDecoder(f.body)
	}
	return f
}

// Next returns the next frame, or io.EOF.
func (f *Frames) Next() (Frame, error) {
	var event metav1.WatchEvent
	raw, err := f.decode(&event)
	return Frame{Raw: raw, Type: watch.EventType(event.Type), Meta: readMetadata(event.Object.Raw)}, err
}

// decode also returns the frame as it came.
func (f *Frames) decode(event *metav1.WatchEvent) ([]byte, error) {
	if f.decoder == nil {
		raw, err := f.nextProtobuf()
		if err != nil {
			return raw, err
		}
		return raw, event.Unmarshal(raw[4:])
	}
	var raw json.RawMessage
	err := f.decoder.Decode(&raw)
	if err != nil {
		return raw, err
	}
	return append(raw, '\n'), json.Unmarshal(raw, event)
}

func (f *Frames) nextProtobuf() ([]byte, error) {
	header, err := f.body.Peek(4)
	if err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(header)
	if length > maxBody {
		return nil, fmt.Errorf("a watch frame claims to be %d bytes long", length)
	}
	raw := make([]byte, 4+length)
	_, err = io.ReadFull(f.body, raw)
	return raw, err
}

// Error returns the frame with which the server would end this watch with the status.
func (f *Frames) Error(status metav1.Status) []byte {
	event := metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Raw: encodeStatus(status, f.decoder == nil)}}
	if f.decoder != nil {
		data, _ := json.Marshal(event)
		return append(data, '\n')
	}
	data, _ := event.Marshal()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)
}

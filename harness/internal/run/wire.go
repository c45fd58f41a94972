package run

import (
	"errors"
	"io"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// request gives a worker process a job.
type request struct {
	Assignment assignment
	Plan       plan.Data
	Learned    preflight.Learned
	// The inputs and the baseline are large, and mostly those of the job before. Then they are not sent again.
	Inputs       *preflight.Data
	CleanEnds    []endstate.State
	SameBaseline bool
	// Events and Output say what the watcher wants to see.
	Events, Output bool
}

// message is what a worker process sends. It has one of these.
type message struct {
	Event    *trace.Event
	Progress *[2]string
	// Reply ends a job. One more, without a trial, follows when the worker has stopped.
	Reply *reply
}

type reply struct {
	// Done lacks its plan.
	Done    *Done
	Learned preflight.Learned
	// Problem is the text of the error, if any, and IsBadInput says that it is the user's mistake.
	Problem    string
	IsBadInput bool
}

func replyWith(err error) *reply {
	if err == nil {
		return &reply{}
	}
	return &reply{Problem: err.Error(), IsBadInput: input.IsError(err)}
}

func (r *reply) err() error {
	switch {
	case r.Problem == "":
		return nil
	case r.IsBadInput:
		return &input.Error{Cause: r.Problem}
	}
	return errors.New(r.Problem)
}

// The format is CBOR, since gob loses a pointer to false or 0, and JSON cannot tell 1 from 1.0 in an object's fields.
// Neither mode can fail with these options.
var (
	encoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.EncMode()
	decoding, _ = cbor.DecOptions{
		DefaultMapType: reflect.TypeFor[map[string]any](), IntDec: cbor.IntDecConvertSignedOrFail, UTF8: cbor.UTF8DecodeInvalid,
		MaxNestedLevels: math.MaxUint16, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
	}.DecMode()
)

// sender and receiver carry values of one type over a pipe. Each goes as a string of bytes, whose length comes first,
// because the decoder would otherwise parse a large one again from its start after every read.
type (
	sender[T request | message]   struct{ *cbor.Encoder }
	receiver[T request | message] struct{ *cbor.Decoder }
)

func newSender[T request | message](pipe io.Writer) sender[T] {
	return sender[T]{encoding.NewEncoder(pipe)}
}

func newReceiver[T request | message](pipe io.Reader) receiver[T] {
	return receiver[T]{decoding.NewDecoder(pipe)}
}

func (s sender[T]) send(value T) error {
	encoded, err := encoding.Marshal(value)
	if err != nil {
		return err
	}
	return s.Encode(encoded)
}

func (r receiver[T]) receive() (value T, err error) {
	var encoded []byte
	err = r.Decode(&encoded)
	if err == nil {
		err = decoding.Unmarshal(encoded, &value)
	}
	return value, err
}

package trial

import (
	"cmp"
	"context"
	"net/http"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// handle is the way of every request: the trace, the triggers, the faults, the server, and back.
func (t *trial) handle(r *proxy.Request, server proxy.Forward) (*proxy.Response, error) {
	t.Trace.Secrets.Add(r.Secrets(nil)...)
	r.Seq = t.Record(eventOf(trace.Request, r))
	t.noteSkew(r)
	sender := t.programs.Get(r.Program)
	kills := sender.Kills()
	t.board.Request(r)
	response, err := t.faults.Intercept(r, func(r *proxy.Request) (*proxy.Response, error) {
		// A program that was killed while its request waited has never sent it, as far as the server knows.
		// Its connection may not have been seen to close yet.
		if r.Context().Err() != nil || sender.Kills() != kills {
			return nil, context.Canceled
		}
		return t.send(r, server)
	})
	reply := eventOf(trace.Response, r)
	if err != nil {
		reply.Message = err.Error()
	} else {
		reply.Code = response.Code()
		reply.Message = response.Message()
		t.router.NoteRefusal(reply.Message)
	}
	if r.Verb == "create" && reply.Succeeded() && !r.DryRun() {
		reply.Object.Name = cmp.Or(reply.Object.Name, response.Name())
	}
	t.Record(reply)
	if reply.Code >= http.StatusBadRequest {
		t.board.Refused(r, reply.Code)
	}
	return response, err
}

func eventOf(kind trace.Type, r *proxy.Request) trace.Event {
	event := trace.Event{
		Type: kind, Program: r.Program, Pod: r.Pod, Request: r.Seq, Verb: r.Verb, Object: r.Object, Subresource: r.Subresource,
		Selector: r.HTTP.URL.Query().Get("labelSelector"), AnyVersion: r.AcceptsOldData(),
	}
	if r.Object.Resource == "" {
		event.Path = r.HTTP.URL.Path
	}
	if kind == trace.Request {
		event.Version = r.Version
	}
	return event
}

// send takes a request that has passed the faults to the server.
func (t *trial) send(r *proxy.Request, server proxy.Forward) (*proxy.Response, error) {
	done := t.Meter.Work()
	endRequest := t.beginRequest()
	response, err := server(r)
	endRequest()
	done()
	if err != nil || r.Writes() && response.Code() >= http.StatusBadRequest {
		return response, err
	}
	if r.Writes() && !r.DryRun() {
		commit := eventOf(trace.Commit, r)
		commit.Code = response.Code()
		if r.Verb == "create" {
			commit.Object.Name = cmp.Or(commit.Object.Name, response.Name())
		}
		t.Trace.Secrets.Add(r.Secrets(response)...)
		if r.Verb == "delete" && t.Access.Shared != nil {
			t.Access.Shared.Existed(r.Object) // the list at the trial's start lacks aggregated APIs, and what others made since
		}
		t.Cluster.Wrote(commit.Object, commit.Code == http.StatusCreated && r.Subresource == "")
		t.Record(commit)
	}
	if response.Code() < http.StatusBadRequest && !r.DryRun() {
		t.checks.CountAccepted(r)
	}
	t.board.Response(r)
	return response, nil
}

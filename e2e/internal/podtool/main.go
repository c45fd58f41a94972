// Podtool is what the tests run in pods where a shell will not do: a server, a client, and a program that needs no library.
package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
)

func main() {
	err := map[string]func([]string) error{"serve": serve, "get": get, "self": self}[os.Args[1]](os.Args[2:])
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// serve answers HTTP on port 8080 with its host's name, and gRPC health checks on 9090. A path below /file fails
// unless that file exists, and the parameter "to" asks for a redirect.
func serve([]string) error {
	listener, err := net.Listen("tcp", ":9090")
	if err != nil {
		return err
	}
	checks := grpc.NewServer()
	healthv1.RegisterHealthServer(checks, health.NewServer())
	go func() { _ = checks.Serve(listener) }()
	answer := func(response http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Has("to") {
			http.Redirect(response, request, request.URL.Query().Get("to"), http.StatusFound)
			return
		}
		file, isFile := strings.CutPrefix(request.URL.Path, "/file")
		_, err := os.Stat(file)
		if isFile && err != nil {
			response.WriteHeader(http.StatusServiceUnavailable)
		}
		name, _ := os.Hostname()
		fmt.Fprint(response, name)
	}
	server := &http.Server{Addr: ":8080", Handler: http.HandlerFunc(answer), ReadHeaderTimeout: time.Minute}
	return server.ListenAndServe()
}

// get prints what comes of each address.
func get(addresses []string) error {
	var problems []error
	for _, address := range addresses {
		response, err := http.Get("http://" + address)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		body, _ := io.ReadAll(response.Body)
		problems = append(problems, response.Body.Close())
		fmt.Printf("%s is %s\n", address, body)
	}
	return errors.Join(problems...)
}

// self prints who and where it is, and whether an earlier run has left its mark.
func self(args []string) error {
	folder, _ := os.Getwd()
	_, missing := os.Stat("/mark")
	_, noShell := os.Stat("/bin/sh")
	fmt.Printf("user=%d:%d folder=%s from=%s home=%s args=%v fresh=%t shell=%t\n",
		os.Getuid(), os.Getgid(), folder, os.Getenv("FROM"), os.Getenv("HOME"), args, missing != nil, noShell == nil)
	return os.WriteFile("/mark", nil, 0o600)
}

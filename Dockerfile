# Tardy with the Kubernetes binaries, for deploy/job.yaml. Add your programs and scenarios in an image built from it.
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -o bin/ ./cmd/tardy ./fixtures/... && cp -R "$(bin/tardy setup)" /assets && chmod -R a+rX /assets

FROM debian:stable-slim
# Pulls of images and charts need these.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /assets /opt/kubernetes
COPY --from=build /src/bin /tardy/bin
COPY scenarios /tardy/scenarios
# A plan's paths count from the folder with go.mod, so a trial from here replays in a checkout.
COPY go.mod /tardy/
ENV TARDY_ASSETS=/opt/kubernetes PATH=/tardy/bin:$PATH
WORKDIR /tardy
RUN chown 65532 /tardy
USER 65532
ENTRYPOINT ["tardy"]

# One image holds both programs: docker run IMAGE ingest run, docker run IMAGE query serve.
FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

# Alpine, for its root certificates and the wget that health checks use.
FROM alpine:3.22
COPY --from=build /src/bin/ /usr/local/bin/
RUN adduser -D -u 10001 -h /var/lib/headwater headwater
USER 10001
WORKDIR /var/lib/headwater
CMD ["ingest", "run"]

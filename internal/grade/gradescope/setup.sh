#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
source "${AUTOGRADER_ROOT:-/autograder}/source/environment.sh"

if ! command -v gcc >/dev/null || [ ! -e /usr/include/stdio.h ] || ! command -v curl >/dev/null; then
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends gcc libc6-dev curl ca-certificates
fi
# The release that wrote this autograder, so that go vet says the same.
if [ "$(go env GOVERSION 2>/dev/null)" != "$go_version" ]; then
  curl -fsSL --retry 3 "https://go.dev/dl/$go_version.linux-$(dpkg --print-architecture).tar.gz" | tar -xz -C "$root"
  hash -r
fi

go -C "$root/source/course" build -buildvcs=false -o "$root/source/autograder" ./internal/grade/gradescope/autograder
"$root/source/autograder" prepare "$root"

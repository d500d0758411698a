# What setup.sh and run_autograder share. Builds run as another user, who must be
# able to reach Go and its cache.
go_version=GO_VERSION
root=${AUTOGRADER_ROOT:-/autograder}
export PATH=$root/go/bin:$PATH GOCACHE=$root/cache GOPATH=$root/gopath GOTOOLCHAIN=local
unset GOROOT
umask 022

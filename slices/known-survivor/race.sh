#!/bin/sh
# Builds and runs the suite of examples/race, from the root of the repository.
set -eu
mkdir -p target
cc -pthread -o target/outbox_test examples/race/outbox.c examples/race/outbox_test.c
exec target/outbox_test

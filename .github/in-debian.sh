#!/bin/bash
# Runs a command in a copy of the checkout, on the Debian that the chores are written for. What it leaves in
# target/dist comes back. The tests load BPF programs, mount loop devices and make cgroups, so it is privileged.
set -euo pipefail
mkdir -p target/dist
exec docker run --rm --privileged --init --cgroupns host --env CI --volume /dev:/dev --volume /var/lib/turntrace-ci:/tmp \
    --volume "$PWD:/checkout:ro" --volume "$PWD/target/dist:/turntrace/target/dist" \
    --volume "$(type -P micromamba):/usr/local/bin/micromamba:ro" rust:1.95.0-bookworm \
    sh -ec 'chmod 1777 /tmp; tar -C /checkout --exclude ./target -cf - . | tar -C /turntrace --no-same-owner -xf -
        cd /turntrace; exec "$@"' sh "$@"

#!/usr/bin/env bash
# The first step of action.yml: the key under which the built program is cached.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"

# A program built on one release of a system may need a newer C library than another has.
if [ "$RUNNER_OS" = macOS ]; then
    release=$(sw_vers -productVersion)
else
    # shellcheck source=/dev/null
    release=$(. /etc/os-release && echo "$ID-${VERSION_ID:-$(ldd --version | sed -n '1s/.* //p')}")
fi
sources=$(find Cargo.* src -type f -exec sha256sum {} + | sort | sha256sum | cut -c-16)
echo "key=truekill-$RUNNER_OS-$release-$RUNNER_ARCH-$sources" >> "$GITHUB_OUTPUT"

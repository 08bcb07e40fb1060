#!/usr/bin/env bash
# The safety tests hold in each mode, for root and for an ordinary user, and where namespaces are refused.
set -euo pipefail

# An ordinary user may not be able to enter the checkout.
work=$(mktemp -d)
trap '"${as_root[@]}" rm -rf "$work"' EXIT
chmod 1777 "$work"
cp "$TRUEKILL" "$CLI_TESTS" "$work"
cd "$work"
if [ "$(id -u)" = 0 ]; then
    as_root=(env) as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
else
    as_root=(sudo) as_user=(env)
fi

# safety MODE EXPECTED_MODE PREFIX...
safety() {
    echo "$1, expecting $2, under: ${*:3}"
    "${@:3}" env HOME="$work" TRUEKILL_TEST_BINARY="$work/truekill" TRUEKILL_TEST_ISOLATION="$1" \
        TRUEKILL_TEST_EXPECTED="$2" ./cli-tests --quiet --test-threads 6 safety::
}

for mode in view copy in-place; do
    safety "$mode" "$mode" "${as_user[@]}"
    safety "$mode" "$mode" "${as_root[@]}"
done

# These limits hold only inside the new user namespace.
refuse='echo 0 | tee /proc/sys/user/max_{user,mnt}_namespaces > /dev/null && exec "$@"'
safety auto copy unshare --map-root-user bash -c "$refuse" refusing

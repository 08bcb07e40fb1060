#!/bin/sh
# A batch job that passes every drill. It asks a provider about 8 items and writes an output each.
# Usage: careful.sh WORKDIR [SECONDS_PER_ITEM]
set -eu
cd "$1"
mkdir -p outputs

# The kernel frees this lock when its holder dies, so no pid in the file needs to be believed.
exec 9>>worker.lock
flock -n 9 || { echo "another copy has the work"; exit 0; }

ask_provider() {
    [ -z "${LAB_PROVIDER_URL:-}" ] || curl -fsS --retry 5 -o /dev/null "$LAB_PROVIDER_URL"
}

# The outputs say what is finished. The checkpoint only reports it, so losing that costs nothing.
is_finished() { [ -e "outputs/item-$1.txt" ]; }

# A rename is atomic: a kill leaves the whole file or none of it.
publish() { echo "$2" >"$1.tmp" && mv "$1.tmp" "$1"; }

completed=
for item in 1 2 3 4 5 6 7 8; do
    if ! is_finished "$item"; then
        ask_provider
        sleep "${2:-0.375}"
        publish "outputs/item-$item.txt" "result $item"
    fi
    completed="${completed:+$completed, }$item"
    publish checkpoint.json "{\"completed\": [$completed]}"
done

echo SUCCESS >>run.log
touch DONE

#!/bin/sh
# Imports a module, rewrites it at the same size, and prints which version the next import runs.
set -eu
unset PYTHONDONTWRITEBYTECODE
dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT
cd "$dir"

echo 'print("ran the old code")' >subject.py
python3 -c 'import subject' >/dev/null
echo 'print("ran the new code")' >subject.py
if [ "${1-}" = --new-mtime ]; then
    python3 -c 'import os, time; os.utime("subject.py", (time.time() + 2,) * 2)'
fi
python3 -c 'import subject'

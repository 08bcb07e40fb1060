#!/bin/sh
# Stands first on PATH as `node` while the test command runs, since a script may set NODE_OPTIONS anew.
case ${NODE_OPTIONS-} in
*"$TRUEKILL_PRELOAD"*) ;;
*) export NODE_OPTIONS="$TRUEKILL_PRELOAD ${NODE_OPTIONS-}" ;;
esac
set -f
IFS=:
for folder in $PATH; do
    [ "$folder" != "$TRUEKILL_SHIMS" ] && [ -f "$folder/node" ] && [ -x "$folder/node" ] && exec "$folder/node" "$@"
done
echo 'node: not found' >&2
exit 127

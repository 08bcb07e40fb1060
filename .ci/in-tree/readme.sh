#!/usr/bin/env bash
# The README's commands run as they are written there. Its test command is a step of `.ci/run`, and
# its false kill is the test in tests/cli/verdicts/race.rs.
set -euo pipefail

run() {
    echo "\$ $1"
    bash -c "$1"
}

run "$(grep -m1 '^cargo run ' README.md)"

mapfile -t table < <(sed -n "s/^| \`\(truekill [^\`]*\)\` |.*/\1/p" README.md)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/bin" "$work/origin"
ln -s "$TRUEKILL" "$work/bin/truekill"
printf '#!/bin/sh\nexec "%s" . 0.1\n' "$PWD/examples/jobs/careful.sh" > "$work/bin/my-job"
chmod +x "$work/bin/my-job"
export PATH=$work/bin:$PATH
commit() {
    git add -A
    git -c user.name=test -c user.email=test@example.invalid commit -qm "$1"
}

# The opening transcript, in a copy of the example that it shows.
{
    printf '%s\n' '```console' "$ cp -R '$PWD/examples/limits/.' ." \
        '$ git init -q && git add . && git commit -qm Start' '```'
    cat README.md
} > "$work/README.md"
python3 .ci/transcripts.py "$work/README.md"

cd "$work/origin"
git init -q -b main
printf 'answer=42\nspare=1\n' > lib.sh
cat > test.sh <<'END'
. ./lib.sh
echo 1..1
if [ "$answer" = 42 ]; then echo ok 1 - answers; else echo not ok 1 - answers; exit 1; fi
END
printf 'test = "sh test.sh"\n[rehearse]\ndrills = ["replay"]\n' > truekill.toml
commit 'Give an answer'
truekill new spare lib.sh --find spare=1 --replace spare=2 --expect survived --why 'Nothing reads it.'
commit 'Note a survivor'
git clone -q . ../clone
cd ../clone

for command in "${table[@]}"; do
    run "${command/NAME FILE --find TEXT --replace TEXT/wrong lib.sh --find 42 --replace 41}"
done
grep -q spare report.html

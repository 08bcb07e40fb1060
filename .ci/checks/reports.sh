#!/usr/bin/env bash
# Reports of real runs satisfy their formats' own schemas, and the pages work in Chromium.
# .ci/install fetches the schemas and the libraries.
set -euo pipefail
root=$PWD
tools=${CI_TOOLS:-$root/target/ci-tools}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

bash .ci/sample-project.sh "$work/project"
cd "$work/project"
"$TRUEKILL" score --seed 1 --out ../score > /dev/null || [ $? = 2 ]
"$TRUEKILL" rate --seed 1 -n 40 --out ../rate > /dev/null || [ $? = 2 ]
cd ..
mkdir crashed
head -n 14 score/events.jsonl > crashed/events.jsonl
python3 "$root/bench/archives.py" --write large --mutants 50000

# Jenkins' schema has `file` and `skipped` only for a suite. GitLab reads a case's `file`, and
# quick-junit also writes the total of `skipped`.
sed -e 's|<xs:attribute name="classname"|<xs:attribute name="file" type="xs:string"/>&|' \
    -e '/element name="testsuites"/,$s|<xs:attribute name="errors"|<xs:attribute name="skipped" type="xs:string"/>&|' \
    "$tools/junit-10.xsd" > junit.xsd

for archive in score rate crashed; do
    for extension in xml sarif html md; do
        "$TRUEKILL" report $archive -o $archive.$extension 2> /dev/null
    done
    xmllint --noout --schema junit.xsd $archive.xml
done
"$TRUEKILL" report score --format stryker > score.stryker
"$TRUEKILL" report crashed --format stryker > crashed.stryker
"$TRUEKILL" compare rate rate --format html > compare.html
"$TRUEKILL" report large --format html > large.html

NODE_PATH=$tools/node_modules node --test-reporter=spec "$root/.ci/reports/formats.cjs"
NODE_PATH=$tools/node_modules node --test-reporter=spec "$root/.ci/reports/pages.cjs"

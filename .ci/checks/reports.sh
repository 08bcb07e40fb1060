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
printf '[profile.default]\n[profile.steady]\nenv = { STEADY = "1" }\n' >> truekill.toml
sed -i 's/% 7 == 0/& \&\& !STEADY/' test.sh
git commit -qam 'Add a profile under which nothing flakes'
"$TRUEKILL" rate --seed 1 -n 40 --profile default --profile steady --out ../rate > /dev/null || [ $? = 2 ]

# A crate with a survivor at a boundary, a function that no test calls, and one that none checks.
cp -R "$root/examples/limits" ../crate-project
cd ../crate-project
printf '\npub mod audit;\npub mod unused;\n' >> src/lib.rs
printf 'pub fn is_big(size: usize) -> bool {\n    size >= 100\n}\n' > src/unused.rs
printf 'pub fn note(sizes: &mut Vec<usize>) {\n    sizes.push(1);\n}\n' > src/audit.rs
echo '#[test] fn notes() { limits::audit::note(&mut Vec::new()) }' > tests/audit.rs
git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm Start
"$TRUEKILL" score --seed 1 --out ../crate > /dev/null || [ $? = 2 ]
"$TRUEKILL" rehearse --drill replay --drill 8 --outputs 'outputs/**' --expect-outputs 8 --out ../rehearsal \
    -- "$root/examples/jobs/careless.sh" '{workdir}' 0.05 > /dev/null || [ $? -ge 2 ]
cd ..
mkdir crashed
head -n 14 score/events.jsonl > crashed/events.jsonl
python3 "$root/bench/archives.py" --write large --mutants 50000

# Jenkins' schema has `file` and `skipped` only for a suite. GitLab reads a case's `file`, and
# quick-junit also writes the total of `skipped`.
sed -e 's|<xs:attribute name="classname"|<xs:attribute name="file" type="xs:string"/>&|' \
    -e '/element name="testsuites"/,$s|<xs:attribute name="errors"|<xs:attribute name="skipped" type="xs:string"/>&|' \
    "$tools/junit-10.xsd" > junit.xsd

for archive in score crate rate crashed; do
    for extension in xml sarif html md json; do
        "$TRUEKILL" report $archive -o $archive.$extension 2> /dev/null
    done
    xmllint --noout --schema junit.xsd $archive.xml
done
for archive in score crate crashed; do
    "$TRUEKILL" report $archive --format stryker > $archive.stryker
done
for archive in score rehearsal; do
    "$TRUEKILL" report "$root/tests/cli/reports/version-1/$archive" --format html > old-$archive.html
done
"$TRUEKILL" compare rate rate --format html > compare.html
"$TRUEKILL" report rehearsal --format html > rehearsal.html
"$TRUEKILL" report large --format html > large.html

for tests in formats score pages; do
    NODE_PATH=$tools/node_modules node --test-reporter=spec "$root/.ci/reports/$tests.cjs"
done

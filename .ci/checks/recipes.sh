#!/usr/bin/env bash
# Each recipe for shards gives the verdicts of an unsharded run, and the hook stops a survivor.
set -euo pipefail
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
PATH=$(dirname "$TRUEKILL"):$PATH

exits() {
    local expected=$1 status=0
    shift
    "$@" > "$work/log" 2>&1 || status=$?
    [ "$status" = "$expected" ] || { cat "$work/log"; echo "$*: exit $status, not $expected"; exit 1; }
}
field() {
    truekill report "$1" --json | python3 -c 'import json, sys
for row in json.load(sys.stdin)["rows"]: print(*(row[key] for key in sys.argv[1:]))' "${@:2}"
}
same_verdicts() {
    field "$1" mutant verdict | diff "$work/expected" -
}

echo "lint"
git init -q "$work/lint"
mkdir -p "$work/lint/.github/workflows"
cp action.yml "$work/lint"
# As a local action, its inputs and outputs are checked against the workflow's use of them.
sed 's|OWNER/truekill@REF|./|' recipes/github-matrix.yml > "$work/lint/.github/workflows/matrix.yml"
(cd "$work/lint" && actionlint)
kubernetes-validate --strict --quiet recipes/kubernetes.yml

bash .ci/sample-project.sh "$work/project"
cd "$work/project"
exits 2 truekill score --seed 1 --out ../whole
field ../whole mutant verdict > ../expected
[ "$(grep -c ' killed$' ../expected) $(grep -c ' survived$' ../expected)" = "4 2" ]

echo "GNU parallel"
exits 2 sh "$root/recipes/parallel.sh" 3 ../parallel score --seed 1
same_verdicts ../parallel/merged
exits 0 truekill verify ../parallel/merged
exits 2 truekill rate -n 30 --seed 1 --out ../rate
exits 2 sh "$root/recipes/parallel.sh" 3 ../rates rate -n 30 --seed 1
diff <(field ../rate runs red strip) <(field ../rates/merged runs red strip)

# In place of truekill: it leaves an archive, and then ends as a process that was evicted does.
mkdir ../evicted
printf '#!/bin/sh\n"%s" "$@"\nexit 143\n' "$TRUEKILL" > ../evicted/truekill
chmod +x ../evicted/truekill

echo "the Slurm script, with one task lost and resubmitted alone"
task() {
    env SLURM_ARRAY_TASK_ID="$1" SLURM_ARRAY_TASK_MIN="$2" SLURM_ARRAY_TASK_COUNT="$3" \
        sh "$root/recipes/slurm.sbatch" ../tasks --seed 1
}
for id in 1 2 4; do exits 0 task $id 1 4; done
PATH=$work/evicted:$PATH exits 143 task 3 1 4
exits 0 task 3 3 1
exits 1 task 3 3 1
exits 0 truekill merge ../tasks/* --out ../tasks-merged
same_verdicts ../tasks-merged

echo "the Kubernetes Job's script, with one pod evicted"
script=$(python3 -c 'import sys, yaml
print(yaml.safe_load(sys.stdin)["spec"]["template"]["spec"]["containers"][0]["command"][2])' < "$root/recipes/kubernetes.yml")
python3 -c 'import sys, yaml
resources = yaml.safe_load(sys.stdin)["spec"]["template"]["spec"]["containers"][0]["resources"]
assert set(resources["limits"]) == {"cpu", "memory"}' < "$root/recipes/kubernetes.yml"
pod() { env SHARDS=2 RESULTS=../pods JOB_COMPLETION_INDEX="$1" HOSTNAME="truekill-$1" sh -c "$script"; }
PATH=$work/evicted:$PATH exits 143 pod 0
exits 0 pod 0
exits 0 pod 1
exits 0 truekill merge ../pods/* --out ../pods-merged
same_verdicts ../pods-merged

echo "the GitHub Action's script"
action() {
    env RUNNER_TEMP="$work" GITHUB_OUTPUT="$work/output" GITHUB_STEP_SUMMARY="$work/summary" \
        INPUT_COMMAND=score INPUT_ARGS= INPUT_SHARD= INPUT_MERGE= "$@" bash "$root/recipes/github-action.sh"
}
last_archive() { tail -n 1 "$work/output" | cut -d= -f2-; }
mkdir ../artifacts
for shard in 1 2; do
    exits 0 action INPUT_SHARD=$shard/2 INPUT_ARGS="--seed 1 -- sh -c 'sh test.sh'"
    mv "$(last_archive)" "../artifacts/$shard"
done
exits 2 action INPUT_MERGE=../artifacts
grep -q '^::error file=lib <&>.sh,line=5,' "$work/log"
grep -q '^## score FAIL' "$work/summary"
same_verdicts "$(last_archive)"
exits 1 action INPUT_ARGS=--no-such-flag

echo "the GitHub Action's cache"
mkdir -p ../action/src
touch ../action/Cargo.toml ../action/src/main.rs
env GITHUB_ACTION_PATH=../action GITHUB_OUTPUT="$work/key" RUNNER_OS=Linux RUNNER_ARCH=X64 \
    bash "$root/recipes/github-cache-key.sh"
grep -qF -- "-$(sed -n 's/^VERSION_ID=//p' /etc/os-release | tr -d '"')" "$work/key"
python3 -c 'import sys, yaml
steps = [step.get("uses", step.get("id")) for step in yaml.safe_load(sys.stdin)["runs"]["steps"]]
assert steps.index("actions/cache/save@v4") < steps.index("run")' < "$root/action.yml"

echo "the GitHub workflow's base, when it has moved since the event"
git clone -q . ../pull
(
    cd ../pull
    git config user.name test && git config user.email test@example.invalid
    git rm -q mutants/stale.patch && git commit -qm 'Drop a stale mutant'
    git checkout -qb topic && echo notes > README && git add README && git commit -qm 'Change no target'
    git checkout -q main && echo '# changed' >> 'lib <&>.sh' && git commit -qam 'Change a target'
    git update-ref refs/remotes/origin/main main
    git checkout -q --detach && git merge -q --no-ff -m Merge topic
    args=$(sed -n 's/^ *args: //p' "$root/recipes/github-matrix.yml" | sed 's/[$]{{ github.base_ref }}/main/')
    exits 0 action INPUT_ARGS="$args"
)

echo "the pre-push hook"
git rm -q mutants/stale.patch
git commit -qm 'Drop a stale mutant'
git init -q --bare ../remote
git remote add origin ../remote
git push -q origin main
install -D "$root/recipes/pre-push" .git/hooks/pre-push
echo notes > README
git add README && git commit -qm 'Change no target'
exits 0 git push origin main main:other
exits 0 git push origin :other
echo '# changed' >> 'lib <&>.sh'
git commit -qam 'Change the target of a mutant that survives at the base too'
exits 0 git push origin main
sed -i '/^check 3 /c check 3 negates 0 0' test.sh
git commit -qam 'Weaken a test'
exits 1 git push origin main
grep -q '^keep-sign  *survived' "$work/log"

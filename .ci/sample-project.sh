#!/usr/bin/env bash
# Makes a repository in $1 whose mutants get every kind of row, and whose names and source are
# full of markup. One test fails for every seventh seed, which is more than its listed rate.
set -euo pipefail
git init -q -b main "$1"
cd "$1"
git config user.name test
git config user.email test@example.invalid

cat > 'lib <&>.sh' <<'END'
# </script><img src=x onerror="document.title='obeyed'"> ]]> <!-- 😀
add() { echo $(($1 + $2)); }
double() { echo $(($1 * 2)); }
negate() { echo $((0 - $1)); }
unused() { echo 7; }
spare() { echo 1; }
END
cat > test.sh <<'END'
. './lib <&>.sh'
check() { if [ "$3" = "$4" ]; then echo "ok $1 - $2"; else echo "not ok $1 - $2"; red=1; fi; }
echo 1..4
check 1 'adds </script><img src=x>' "$(add 2 3)" 5
check 2 '::error:: doubles | twice' "$(double 4)" 8
check 3 negates "$(negate 4)" -4
check 4 'flakes "&" [x](y) {0}' "$((TRUEKILL_SEED % 7 == 0))" 0
exit "${red:-0}"
END
cat > truekill.toml <<'END'
test = "sh test.sh"
[flaky]
'flakes "&" [x](y) {0}' = 0.01
END

mkdir mutants
mutant() {
    local line
    line=$(grep "^$2()" 'lib <&>.sh')
    printf '%s\n--- a/lib <&>.sh\n+++ b/lib <&>.sh\n@@\n-%s\n+%s\n' \
        "${5:-}" "$line" "${line/"$3"/"$4"}" > "mutants/$1.patch"
}
mutant minus add + -
mutant times add + '*'
mutant triple double 2 3
mutant keep-sign negate - +
mutant eight unused 7 8
mutant two spare 1 2 $'Expect: survived\nWhy: nothing calls it.'
mutant stale spare 1 3
sed -i 's/^-spare/-gone/' mutants/stale.patch

git add -A
git commit -qm 'Add a library, its tests and its mutants'

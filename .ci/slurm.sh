#!/usr/bin/env bash
# Runs recipes/slurm.sbatch on a throwaway single-node Slurm that listens on loopback, and checks
# that the merged verdicts are those of an unsharded run. It needs root, and Debian's slurm-wlm
# and munge, so .ci/run leaves it out.
#
#   TRUEKILL=$PWD/target/debug/truekill .ci/slurm.sh
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
PATH=$(dirname "$TRUEKILL"):$PATH
work=$(mktemp -d)
chmod 755 "$work"
daemons=()
finish() {
    [ $? = 0 ] || tail -n 20 "$work"/*.log
    kill "${daemons[@]}" 2> /dev/null || true
    wait
    rm -rf "$work"
}
trap finish EXIT

eventually() {
    for _ in $(seq 120); do "$@" && return; sleep 0.5; done
    echo "never happened: $*"
    exit 1
}
free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

mungekey --create --keyfile "$work/munge.key"
munged --foreground --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" > "$work/munged.log" 2>&1 &
daemons+=($!)
eventually test -S "$work/munge.socket"

export SLURM_CONF=$work/slurm.conf
mkdir "$work/state" "$work/spool"
cat > "$SLURM_CONF" <<END
ClusterName=truekill
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES State=UP
END
slurmctld -D > "$work/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D -N localhost > "$work/slurmd.log" 2>&1 &
daemons+=($!)
idle() { [ "$(sinfo --noheader --format %t 2> /dev/null)" = idle ]; }
eventually idle

bash "$root/.ci/sample-project.sh" "$work/project"
cd "$work/project"
timeout 300 sbatch --wait "$root/recipes/slurm.sbatch" ../shards --seed 1
rm -r ../shards/3
timeout 300 sbatch --wait --array=3 "$root/recipes/slurm.sbatch" ../shards --seed 1
truekill merge ../shards/* --out ../merged
truekill score --seed 1 --out ../whole > /dev/null || [ $? = 2 ]
truekill compare ../whole ../merged -o ../compared.json || [ $? = 3 ]
python3 -c 'import json, sys
rows = json.load(sys.stdin)["rows"]
assert len(rows) == 7 and all(row["before"] == row["after"] for row in rows), rows' < ../compared.json
echo "$(sinfo --version): 4 array tasks, one of them resubmitted, gave the 7 verdicts of an unsharded run"

# What the suites of `corehour share` on a real scheduler share. Eight nodes are owned 2, 2 and 4 by physics, chem and
# bio, which have used 8, 4 and 12 node-days, so their targets are 1, 3 and 4. The tests of a file follow one story.
# shellcheck shell=bash
# shellcheck disable=SC2016 # another shell and awk have their own $

# shellcheck source=tests/lab/sync.bash
source "${BASH_SOURCE[0]%/*}/sync.bash"

share() { corehour share "$@" --half-life 0; }

# give_history CLUSTER CORES_PER_NODE
give_history() {
	local start=$(($(date +%s) - 3 * 86400)) id=9000 user project share nodes
	echo 'JobID|Cluster|User|Account|State|Submit|Start|End|NCPUS' >"$LAB/history"
	while read -r user project share nodes; do
		corehour project add "$project" --share "${share}nodes" >/dev/null
		echo "$((id++))|$1|$user|$project|COMPLETED|$start|$start|$((start + 86400))|$((nodes * $2))" >>"$LAB/history"
	done <<<$'alice physics 2 8\ncarol chem 2 4\ndave bio 4 12'
	corehour import "$LAB/history"
}

# nodes_are 'ALICE CAROL DAVE': how many jobs each runs. The suite defines running_users.
nodes_now() { running_users | awk '{ n[$1]++ } END { print n["alice"] + 0, n["carol"] + 0, n["dave"] + 0 }'; }
nodes_are() { same "$(nodes_now)" "$1"; }
is_full() { (($(running_users | wc -l) == 8)); }

# The counts placed,changed,failed of one pass.
apply() { share apply --csv --noheader --fields placed,changed,failed "$@"; }

keep_applying() {
	as root sh -c 'echo $$ >"$0/apply.pid"; exec corehour --db "$0/store.db" --config "$0/corehour.conf" \
		share apply --half-life 0 --every 1s' "$LAB" >"$LAB/apply.log" 2>&1 3>&- &
	eventually has_lines 1 "$LAB/apply.pid"
}

stop_applying() { as root kill "$(<"$LAB/apply.pid")"; }

# Waits for a whole pass that began after now. On a busy machine one may run out of time, and defer some changes.
await_pass() {
	local passes
	passes=$(grep -c ' placed' "$LAB/apply.log") || true
	eventually has_whole_pass_from $((passes + 2))
}
has_whole_pass_from() { [[ -n $(awk -v first="$1" '/ placed/ && ++passes >= first && !/ deferred/' "$LAB/apply.log") ]]; }
has_passes() { (($(grep -c ' placed' "$LAB/apply.log") >= $1)); }

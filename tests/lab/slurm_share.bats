#!/usr/bin/env bats
# `corehour share` on real Slurm.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # other shells have their own $; each test has its own variables

load share

setup_file() { LAB_CGROUP=no LAB_NODES=8 start_lab slurm-lab; }

submit() { as "$1" sbatch --parsable --output=/dev/null --cpus-per-task=8 --time=60 "${@:2}" --wrap 'sleep 3600'; }
flood() { as "$1" sh -c 'for i in $(seq "$0"); do sbatch -Q -o /dev/null -c 8 -t 60 "$@" --wrap "sleep 3600"; done' "${@:2}"; }
running_users() { as root squeue --noheader --states=RUNNING --format=%u; }
# An array's task goes by its name, such as 49_1, since scancel ignores its raw id without a word.
running_ids() { as root squeue --noheader --states=RUNNING --format=%i --sort=S,i; }
site_factors() { as root sprio --noheader --format='%S' | tr -d ' ' | sort -u; }
factor_of() { as root sprio --noheader --format=%S --jobs "$1" | xargs; }
set_factor() { as root scontrol update JobId="$1" SiteFactor="$2"; }
updates() { as root sdiag | awk '$1 == "REQUEST_UPDATE_JOB" { sub(/.*count:/, ""); n = $1 } END { print n + 0 }'; }
# sprio lists an array, or a job that was held, only once the scheduler has looked at it.
is_in_sprio() { as root sprio --noheader --format=%i | grep -qx "$1"; }
release() { as root scontrol release "$1" && eventually is_in_sprio "$1"; }
reason_of() { as root squeue --noheader --format=%r --jobs "$1"; }
reason_is() { [[ $(reason_of "$1") == "$2" ]]; }

end_jobs() {
	as root scancel "$@"
	same "$(running_ids | grep -Fx "${@/#/-e}")" ""
	eventually is_full
}

end_all_running() {
	local ids
	mapfile -t ids < <(running_ids)
	end_jobs "${ids[@]}"
}

@test "left to itself, Slurm does not give the nodes as the targets say" {
	as root sacctmgr -i add account bio
	as root sacctmgr -i add user dave Account=bio
	give_history lab 8
	flood alice 24
	eventually nodes_are "8 0 0"
	flood carol 24
	eventually submit dave --account=bio --array=1-500
	corehour sync
	output=$(share --json)
	holds 'map(select(.kind == "project") | [.name, (.target | round), .running])
		== [["bio", 32, 0], ["chem", 24, 0], ["physics", 8, 64]]'
	end_all_running
	[[ $(nodes_now) != "1 3 4" ]]
}

@test "a dry run interleaves the groups and writes nothing" {
	same "$(share apply --dry-run --csv --noheader --fields project | head -8 | sort | uniq -c | xargs)" "4 bio 3 chem 1 physics"
	same "$(site_factors)" 0
}

@test "with share apply running, the nodes go as the targets say, at once or one by one" {
	local id
	printf '[share]\ndepth = 30\n' >>"$LAB/corehour.conf"
	keep_applying
	await_pass
	end_all_running
	nodes_are "1 3 4"
	for id in $(running_ids); do
		await_pass
		end_jobs "$id"
	done
	nodes_are "1 3 4"
	run grep -Ev ' placed, [0-9]+ changed(, [0-9]+ deferred)?$' "$LAB/apply.log"
	stop_applying
	same "$output" ""
}

@test "a pass with nothing new changes nothing, and Slurm starts jobs in the order of the dry run" {
	apply
	same "$(apply)" 500,0,0
	same "$(as root squeue --noheader --array --states=PENDING --sort=-p,i --format=%i | head -40)" \
		"$(share apply --dry-run --csv --noheader --fields job | head -40)"
}

@test "why: a place in the order, or the scheduler's own reason; a held job stays held" {
	local id held after
	id=$(submit bob)
	held=$(submit carol)
	after=$(submit carol --dependency="afterok:$id")
	apply
	as carol scontrol hold "$held"
	eventually reason_is "$after" Dependency
	apply
	reason_is "$held" JobHeldUser
	corehour sync
	[[ $(share why "$id") == "Job $id (bob, 8 cores) waits behind "*"physics has a share of 25%"*"so has a target of 8,"* ]]
	[[ $(share why "$held") == *"own reason is: JobHeldUser."* ]]
	[[ $(share why "$after") == *"own reason is: Dependency."* ]]
}

@test "a job that goes between the look and the write is no failure, and a refusal is one" {
	local id
	id=$(submit root --account=root)
	submit root --account=root
	corehour project add root --share 100nodes
	printf '#!/bin/sh\n[ $# -gt 0 ] || scancel -Q %s\nexec /usr/bin/scontrol "$@"\n' "$id" >"$LAB/tools/scontrol"
	chmod +x "$LAB/tools/scontrol"
	[[ $(apply) == *,0 ]]
	rm "$LAB/tools/scontrol"

	submit root --account=root
	printf '#!/bin/sh\nexec setpriv --reuid alice --regid alice --clear-groups /usr/bin/scontrol "$@"\n' >"$LAB/tools/scontrol"
	chmod +x "$LAB/tools/scontrol"
	run apply
	rm "$LAB/tools/scontrol"
	same "$status" 1
	[[ $output == *"could not be changed, which takes an operator's rights: scontrol failed: "* ]]
	[[ $(apply) == *,0 ]]
}

# A real one would not be due for up to a minute, so scontrol is made to answer as it does for that.
@test "a scrontab job, which takes no value, is no failure" {
	local id
	id=$(submit root --account=root)
	submit root --account=root
	cat >"$LAB/tools/scontrol" <<-END
		#!/bin/sh
		[ \$# -eq 0 ] || exec /usr/bin/scontrol "\$@"
		lines=\$(cat)
		echo "\$lines" | grep -v 'JobId=$id\$' | /usr/bin/scontrol
		echo "\$lines" | grep -q 'JobId=$id\$' || exit 0
		echo 'Cannot modify scrontab jobs through scontrol for job $id' >&2
		exit 1
	END
	chmod +x "$LAB/tools/scontrol"
	run apply
	rm "$LAB/tools/scontrol"
	[[ $status == 0 && $output == *,0 ]]
	same "$(factor_of "$id")" 0
}

@test "a throttled array is given no more places than it could use, pass after pass" {
	local id
	id=$(submit root --account=root --array=1-12%2)
	eventually is_in_sprio "$id"
	for _ in 1 2 3; do
		apply
		same "$(as root squeue --noheader --array --jobs "$id" --format='%K %Q' | awk '$2 > 100000 { print $1 }' | sort | xargs)" "1 2"
	done
	same "$(share apply --dry-run --csv --fields job | grep "^${id}_" | xargs)" "${id}_1 ${id}_2"
}

@test "--reset takes every value back, and says which a hold hides" {
	local held
	held=$(as root squeue --noheader --format='%i %r' | awk '$2 == "JobHeldUser" { print $1 }')
	[[ $(share apply --reset 2>&1) == *"hides the SiteFactor of 1 held or blocked job,"*" changed, 1 deferred" ]]
	same "$(site_factors)" 0
	release "$held"
	same "$(apply --reset) $(site_factors)" "0,1,0 0"
	same "$(apply --reset)" 0,0,0
}

@test "--reset --force also takes back the values that a hold hides, but only where we gave one" {
	local ours theirs
	as root scancel --state=PENDING
	ours=$(submit bob) theirs=$(submit bob)
	set_factor "$theirs" 55
	same "$(apply)" 1,1,0
	as root scontrol hold "$ours,$theirs"
	same "$(share apply --reset --force 2>&1)" "lab: 2 waiting, 0 placed, 1 changed"
	as root scontrol release "$ours"
	release "$theirs"
	eventually is_in_sprio "$ours"
	same "$(factor_of "$ours") $(factor_of "$theirs")" "0 55"
}

@test "a SiteFactor or priority that was set by hand is left alone, until it is cleared" {
	local early late held fixed array
	as root scancel --state=PENDING
	early=$(submit bob) late=$(submit bob) held=$(submit bob) fixed=$(submit bob) array=$(submit bob --array=1-4)
	eventually is_in_sprio "$array"
	set_factor "$early" 1000000
	set_factor "${array}_3" -5
	as root scontrol update JobId="$fixed" Priority=42
	[[ $(share apply 2>&1) == *"job $early has SiteFactor 1000000 that was set by hand"*"8 waiting, 5 placed, 5 changed, 3 set by hand" ]]
	set_factor "$late" 77
	as root scontrol hold "$held"
	set_factor "$held" 88
	same "$(apply)" 3,0,0
	corehour sync
	[[ $(share why "$late") == *"SiteFactor 77 that was set by hand"* ]]
	[[ $(share why "${array}_3") == *"SiteFactor -5 that was set by hand"* ]]
	release "$held"
	set_factor "$early" 0
	[[ $(apply) == 4,*,0 ]]
	same "$(apply --reset)" 0,4,0
	same "$(factor_of "$early") $(factor_of "$late") $(factor_of "$held")" "0 77 88"
	same "$(site_factors | sort -n | xargs)" "-5 0 77 88"
}

@test "tasks that follow each other are placed by one request, and taken back by one" {
	local before
	as root scancel --state=PENDING
	eventually is_in_sprio "$(submit bob --array=1-150)"
	before=$(updates)
	same "$(apply) $(apply) $(apply --reset)" "150,150,0 150,0,0 0,150,0"
	same "$(($(updates) - before))" 2
}

@test "under a limit on requests, an operator's pass orders the front of the queue and never meets the limit" {
	local placed
	[[ $(as root scontrol --version) != *" 22.05"* ]] || skip "this Slurm has no such limit"
	as root scancel --state=PENDING
	flood alice 20
	flood carol 20
	as root sacctmgr -i modify user bob set AdminLevel=Operator
	echo SlurmctldParameters=rl_enable >>"$LAB/etc/slurm.conf"
	as root scontrol reconfigure
	eventually grep -q 'RPC rate limiting enabled' "$LAB/log/slurmctld.log"
	as bob sh -c 'echo $$ >"$HOME/apply.pid"; exec corehour --db "$HOME/store.db" share apply --scheduler slurm --capacity 64 --every 1s' \
		>"$LAB/apply.log" 2>&1 &
	eventually has_passes 1
	as root kill "$(<"$(home bob)/apply.pid")"
	placed=$(sed -En '/ placed/ { s/^lab: 40 waiting, ([0-9]+) placed, \1 changed, [0-9]+ deferred$/\1/p; q }' "$LAB/apply.log")
	((placed >= 14))
	same "$(as root squeue --noheader --states=PENDING --sort=-p --format=%i | head -"$placed")" \
		"$(as bob corehour --db "$(home bob)/store.db" share apply --scheduler slurm --capacity 64 --dry-run --csv -n --fields job | head -"$placed")"
	same "$(grep -c 'rate limit exceeded' "$LAB/log/slurmctld.log")" 0
}

@test "doctor warns of weights that would drown out the order" {
	[[ $(corehour doctor --csv) == *"fair share,ok,"* ]]
	sed -i 's/^PriorityWeightAge=.*/PriorityWeightAge=5000000/' "$LAB/etc/slurm.conf"
	as root scontrol reconfigure
	[[ $(corehour doctor --csv) == *"fair share,warning,"*"PriorityWeightAge=5000000"* ]]
}

#!/usr/bin/env bats
# `share` and `share why`. Rows are in order of name: bio, chem, physics.
# shellcheck disable=SC2016,SC2154 # awk has its own $; start_server sets socket
# This suite runs on both engines.
load share

@test "the worked examples" {
	three_groups
	same "$(projects target --capacity 8 --floor 0)" "4 4 0"
	same "$(projects target --capacity 8)" "4 3 1"
	same "$(projects target --capacity 8 --horizon 7d)" "4 2.286 1.714"
	same "$(projects target --capacity 8 --at 2025-03-02)" "4.667 2.333 1"
	same "$(projects share) / $(projects usage) / $(projects owed)" "0.5 0.25 0.25 / 288 96 192 / 0 48 -48"
	same "$(projects target) / $(projects waiting)" "- - - / - - -"
	said "the size of c is not known"
	said "the queue cannot be seen"
}

@test "usage fades, and an earlier moment has only what had run by then" {
	three_groups
	same "$(projects usage --half-life 7d --at 2025-03-02)" "0 0 182.8"
	same "$(projects usage --half-life 1w --at 2025-03-09 | cut -d' ' -f3)" 91.4
	same "$(projects usage --at 2025-03-02T12:00) / $(projects running --at 2025-03-02T12:00)" "0 48 192 / - 4 -"
}

@test "neither splitting jobs nor scaling all rates changes a target" {
	local seed whole options=(--capacity 500 --half-life 3d --at 2025-01-09)
	for seed in 1 2 3 4 5; do
		use_new_store store
		awk -v seed="$seed" 'BEGIN { srand(seed); for (i = 1; i <= 60; i++) { start = 1735689600 + int(rand() * 700000)
			print i, "u" i % 7, "p" i % 4, start, start + 2 + int(rand() * 200000), 2 + int(rand() * 60), i % 3 } }' >runs
		# One half is cut in time, and the other in cores.
		awk 'function run(id, from, until, cores, gpus) { print id, $2, $3, "COMPLETED", from, from, until, "cpu=" cores ",gres/gpu=" gpus }
			BEGIN { OFS = "|"; print "JobID|User|Account|State|Submit|Start|End|AllocTRES" }
			FNR == NR { run($1, $4, $5, $6, $7); next }
			$1 % 2 { middle = int(($4 + $5) / 2); run($1 + 100, $4, middle, $6, $7); run($1 + 200, middle, $5, $6, $7); next }
			{ run($1 + 100, $4, $5, 1, $7); run($1 + 200, $4, $5, $6 - 1, 0) }' runs runs >both
		head -61 both >whole
		sed 2,61d both >halves
		quietly import whole --as-cluster whole
		quietly import halves --as-cluster halves --force
		quietly rate set --per-core-hour 1 --per-gpu-hour 8 --since 2020 --recharge
		whole=$(projects target --cluster whole "${options[@]}")
		[[ $whole != "125 125 125 125" ]]
		same "$(projects target --cluster halves "${options[@]}")" "$whole"
		quietly rate set --per-core-hour 0.037 --per-gpu-hour 0.296 --since 2025-01-05 --recharge
		same "$(projects target --cluster whole "${options[@]}")" "$whole"
	done
}

@test "a GPU weighs what it costs, in the capacity too" {
	log history 'JobID|User|State|Submit|Start|End|AllocTRES' '1|ann|COMPLETED|1740000000|1740000000|1740036000|cpu=4' \
		'2|bob|COMPLETED|1740000000|1740000000|1740036000|cpu=4,gres/gpu=1'
	quietly import history
	quietly cluster set default --cores 8 --gpus 1
	quietly rate set --per-gpu-hour 8
	same "$(projects usage --half-life 0)" "20 60"
	log history 'JobID|User|Partition|State|Submit|Start|End|NCPUS' '3|cy|free|COMPLETED|1740000000|1740000000|1740036000|99'
	quietly import history
	quietly rate set --partition free --factor 0
	same "$(projects usage --half-life 0)" "20 60"
}

@test "shares in nodes, for one cluster, nested, or absent" {
	three_groups
	quietly project set physics --share 'c=4 nodes'
	fails 1 "the cluster's nodes are not known" share
	quietly cluster set c --cores 160 --nodes 10
	same "$(projects share)" "0.4 0.2 0.4"
	quietly project set physics --share c=none,none
	same "$(projects share) / $(projects target)" "0.667 0.333 0 / 105.333 54.667 0"
	said "physics: no share"
	echo 'default_share = 2' >>corehour.conf
	same "$(projects share)" "0.5 0.25 0.25"

	quietly project add life --share 6
	quietly project set bio --parent life
	quietly project set chem --parent life
	same "$(rows name,parent,target share --capacity 8)" "life,,7 bio,life,3.333333333 dave,bio,3.333333333 chem,life,3.666666667 carol,chem,3.666666667 physics,,1 alice,physics,1"
	[[ $(corehour share 2>&1) == *$'\n    dave '* ]]
	fails 2 'is not a share' project set bio --share 2cores
	fails 2 'write a fraction as 1.5' project set bio --share 1,5
	fails 2 'write a fraction as 1.5' project set bio --share c=1,5
}

@test "those whom amounts of nodes leave with nothing are told why" {
	three_groups
	quietly cluster set c --cores 8 --nodes 4
	fails 0 "bio, chem: no share, so last in the queue; the shares in nodes leave nothing over" share --share physics=6nodes
	fails 0 "cluster set --nodes" share simulate --file history --share physics=2nodes
}

@test "a share for a mistyped cluster does not make the choice of cluster ambiguous" {
	three_groups
	log corehour.conf '[share]' 'half_life = 0'
	quietly project set chem --share typo=9
	same "$(projects target --capacity 8)" "4 3 1"
}

@test "a site with only Unix groups, or only users" {
	three_groups
	cut -d'|' -f1-3,5- history >plain
	use_new_store store
	quietly import plain
	same "$(rows name,target share --capacity 9 --floor 0)" "alice,3 carol,6 dave,0"
	same "$(projects target --capacity 8 --by group --share g1=3,g2=1)" "7 1"
	quietly project add g1 --share 3
	quietly project add g2 --share 1
	same "$(projects target --capacity 8)" "7 1"
	same "$(projects usage --by user)" "192 96 288"
	same "$(projects share --by user --share alice=3)" "0.6 0.2 0.2"
}

@test "with the queue in sight, only those with work share, and running jobs count as they run" {
	three_groups
	stand_ins
	lsf_queue '1 6 alice physics RUN' '7 20 alice physics PEND' '21 21 carol chem PEND' '41 52 dave bio PSUSP'
	quietly sync
	same "$(projects running) / $(projects waiting)" "0 0 6 / 0 1 14"
	same "$(projects target) / $(projects owed | cut -d' ' -f1)" "0 1 7 / -"
	same "$(projects usage)" "288 96 198"
}

@test "why: the place, who is ahead, the balance and the outlook" {
	three_groups
	stand_ins
	flood '60 60 bob physics PSUSP' '61 61 bob physics PEND 1 Job_dependency_condition_not_satisfied'
	quietly sync
	same "$(corehour share why 2 | sed -n '1p;6,$p')" "Job 2 (alice, 1 core) waits behind 11 jobs in the fair-share order.

Among the 3 with work, physics has a share of 25% and has used 192 of their 576 core-hours, and so owes 48 core-hours.
physics is entitled to 2 cores, repays 1, so has a target of 1, and runs 0.
At the present pace the balance does not even out; at the target it would in about 2 days."
	[[ $(corehour share why 2) == *"belong to chem, which runs 0 of a target of 3 cores and is owed 48 core-hours."* ]]
	same "$(corehour share why 60)" "Job 60 does not wait for fair share. The scheduler's own reason is: a hold."
	[[ $(corehour share why 61) == *"reason is: Job dependency condition not satisfied." ]]
	[[ $(corehour share why bob) == "2 jobs of bob do not wait for fair share."* ]]
	[[ $(corehour share why bio) == "Job 41 (dave, 1 core) is first "*"and so is even."* ]]
	fails 1 'no project, recent user or queued job "99"' share why 99

	flood '70 77 carol chem RUN'
	quietly sync
	[[ $(corehour share why physics) == *"At the present pace the balance is even in about 23 hours." ]]
	same "$(corehour share why 70)" "Job 70 does not wait: it is running."

	flood '80 80 bob physics PEND 9' '81 99 erin bio PEND'
	quietly sync
	same "$(corehour share why 80)" "Job 80 asks for more cores than the cluster has."
	same "$(corehour share why 99 | awk 'NR == 1 { left = $8 } / of those / { left -= $1 } END { print left }')" 0
}

@test "through the server a user sees their own rows and no other names" {
	((EUID == 0)) || skip "acting as other users needs root"
	local user
	user=$(id -un 1)
	three_groups
	stand_ins
	flood "60 60 $user physics PEND" '61 61 alice physics PSUSP'
	quietly sync
	start_server
	cp "$COREHOUR" "${socket%/*}"
	as_user() { setpriv --reuid 1 --regid 1 --clear-groups "${socket%/*}/corehour" --config /dev/null "$@"; }
	same "$(as_user share --csv -n -o name | xargs)" "physics $user"
	run as_user share why
	[[ $output == "Job 60 "*"another project"* && $output != *@(alice|chem|bio)* ]]
	run -1 as_user share why 21
	run -0 as_user share why physics
	[[ $output == *"1 job of physics does not wait for fair share."* && $output != *@(61|hold)* ]]
	flood
	quietly sync --db "$COREHOUR_DB"
	quietly project set physics --member "$user"
	run -0 as_user share why physics
	[[ $output == "The next job of physics waits behind "* && $output != *@(Job |alice)* ]]
	run -4 as_user share simulate
	rm "${socket%/*}/corehour"
}

@test "wrong settings are named" {
	three_groups
	fails 2 '--half-life is "7"; it must be a time with its unit' share --half-life 7
	fails 2 '--horizon is "0"' share --horizon 0
	fails 2 '--floor is "50"; it must be from 0 to 1' share --floor 50
	fails 2 '--capacity must be from 1' share --capacity 0
	fails 2 '--share names "phisics"' share --share phisics=2
	fails 1 'there is no cluster "d"; the store has c' share --cluster d
	fails 2 'there is no command "share wy"' share wy
	log corehour.conf '[share]' 'floor = 0,5'
	fails 1 '[share] floor is "0,5"; it must be from 0 to 1' share
}

@test "a server that remembers a long history gives the same figures, and sees old runs that arrive" {
	"$ROOT/examples/make-sacct-log" 25000 1 30 >month 2>/dev/null
	quietly import month
	start_server
	agrees() { same "$(corehour share --csv --at "$@" 2>&1)" "$(corehour --db "$COREHOUR_DB" share --csv --at "$@" 2>&1)"; }
	agrees 2025-02-03T01:00
	agrees 2025-02-03T09:00
	agrees 2025-02-03T09:00 --half-life 1d
	log late 'JobID|Cluster|User|Account|State|Submit|Start|End|NCPUS' '99999|alpha|u000|p000|COMPLETED|1736000000|1736000000|1736090000|999'
	quietly import late
	agrees 2025-02-03T09:00
	quietly rate set --partition gpu --factor 3 --since 2025-02-03T05:00 --recharge
	agrees 2025-02-03T09:00
}

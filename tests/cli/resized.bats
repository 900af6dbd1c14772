#!/usr/bin/env bats
# Jobs whose size changed while they ran. This suite runs on both engines.
load history

RESIZED=$SLURM/resized

# Jobs 1, 2 and 4 of the captures began together, and were resized after 14 seconds:
#   1: 16 cores for 14 s, then 8 for 15 s                 = 344
#   2: 24 cores for 14 s, 16 for 15 s, then 8 for 7 s     = 632
#   4:  4 cores for 14 s, then 2 for 15 s                 =  86
ALL=3,1062

@test "a resized job counts once, each part at its own size, from sacct, jobcomp or both" {
	for logs in once.psv once.jobcomp "once.psv once.jobcomp" "once.jobcomp once.psv"; do
		use_new_store store
		for name in $logs $logs; do corehour import "$RESIZED/$name"; done
		same "$(totals)" 1,376
		same "$(csv jobs state,ncpus,elapsedraw)" "RESIZING,16,21 COMPLETED,8,5"
		corehour db check
	done
}

@test "the parts may come in any order, and over several imports" {
	corehour import "$RESIZED/ended.psv"
	same "$(totals)" $ALL
	wanted=$(everything)

	use_new_store backwards
	grep -v '^[0-9]*\.' "$RESIZED/ended.psv" | tail -n +2 | tac >rows
	while read -r row; do
		log one.psv "$(head -1 "$RESIZED/ended.psv")" "$row"
		corehour import one.psv
	done <rows
	same "$(totals)" $ALL
	corehour import "$RESIZED/ended.psv"
	same "$(everything)" "$wanted"

	use_new_store while_running
	corehour import "$RESIZED/running.psv" "$RESIZED/ended.psv" "$RESIZED/running.psv"
	same "$(everything)" "$wanted"
}

@test "efficiency and waiting are those of the whole job" {
	log whole.psv 'JobID|User|State|Submit|Start|End|Elapsed|Timelimit|NCPUS|TotalCPU' \
		'9|ann|RESIZING|2025-03-01T09:00:00|2025-03-01T10:00:00|2025-03-01T11:00:00|01:00:00|08:00:00|16|00:00:00' \
		'9|ann|COMPLETED|2025-03-01T11:00:00|2025-03-01T10:00:00|2025-03-01T12:00:00|02:00:00|08:00:00|8|12:00:00'
	corehour import whole.psv
	same "$(csv report jobs,core_hours,cpu_hours,cpu_eff,time_eff,wait_hours,avg_wait_hours)" 1,24,12,0.5,0.25,1,1
	same "$(csv jobs cpu_eff,time_eff)" "0.5, 0.5,0.25"
	same "$(csv report cpu_eff --until 2025-03-01T11:00)" 0.5
}

@test "CPU time is the sum of all the parts' steps" {
	corehour import "$RESIZED/ended.psv"
	# sacct's own TotalCPU for job 2's parts: 0.716, 0.711 and 0.707 seconds.
	same "$(corehour report --json --user bob --fields cpu_hours | jq '.. | .cpu_hours? // empty | . * 3600000 | round' | head -1)" 2134
}

@test "an export that begins after the resize says what it lacks, and an earlier one puts the job right" {
	grep -v '^[0-9]*\.\|RESIZING' "$RESIZED/ended.psv" >last_parts.psv
	corehour import last_parts.psv 2>messages
	said "job 1 starts before it was submitted, as the later part of a resized job does"
	corehour import "$RESIZED/ended.psv" 2>messages
	same "$(totals)" $ALL
	same "$(cat messages)" ""
	corehour import --undo
	same "$(totals)" "3,$((8 * 29 + 8 * 36 + 2 * 29))"
	corehour db check
}

@test "jobcomp alone does not guess a start that may be hours off" {
	sed 's/\(Submit\|Eligible\)Time=2026-12-29T10/\1Time=2026-12-29T04/g' "$RESIZED/once.jobcomp" >long.txt
	corehour import long.txt 2>messages
	said "its first part has no usage until"
	same "$(totals)" 1,40
}

@test "jobcomp's stale start does not lengthen the attempt after a resize" {
	corehour import "$RESIZED/jobcomp.txt"
	same "$(csv jobs state,ncpus,elapsedraw --user carol)" "RESIZING,16,16 REQUEUED,8,14 COMPLETED,16,4"
}

@test "a job that ends in the second of its resize is still one job" {
	sed '$s/10:12:44|00:00:26/10:12:39|00:00:21/' "$RESIZED/once.psv" >short.psv
	(head -1 short.psv && tail -n +2 short.psv | tac) >backwards.psv
	same "$(totals --file short.psv)" 1,336
	same "$(totals --file backwards.psv --file short.psv)" 1,336
}

# The store has once.jobcomp and once.psv, and counted 3 jobs for them.
@test "reading a resized job again mends what format 10 made of it" {
	only_on_sqlite
	gunzip <"$ROOT/tests/data/stores/format-10-resized.db.gz" >store.db
	corehour import "$RESIZED/once.psv"
	same "$(totals)" 1,376
}

@test "each part is charged at its own size" {
	corehour project add physics
	corehour bank deposit physics 100 --since 2026-01-01
	corehour rate set --per-core-hour 3600 --since 2026-01-01
	sed 2d "$RESIZED/once.psv" >last.psv
	corehour import last.psv "$RESIZED/once.psv"
	same "$(csv report cost)" 376.000000
	corehour bank check
}

@test "an export with no State column gives the same parts, alone and beside one that has it" {
	local logs name
	cp "$SLURM"/resized/{ended.psv,once.psv,once.jobcomp} .
	cut -d '|' -f 1-4,6- once.psv >once.stateless
	for logs in "once.stateless once.stateless" "once.jobcomp once.stateless" "once.stateless once.psv"; do
		use_new_store store
		for name in $logs; do corehour import "$name"; done
		same "$logs $(totals)" "$logs 1,376"
	done
	awk -F '|' -v OFS='|' 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "State") state = i }
		{ $state = NR == 1 ? "Priority" : 1; print }' ended.psv >ended.stateless
	same "$(csv report user,core_seconds --by user --file ended.stateless)" "$(csv report user,core_seconds --by user --file ended.psv)"
}

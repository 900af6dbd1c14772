#!/usr/bin/env bats
# Jobs with very many runs, and runs that last for months: the store keeps both in ways of their own.
# This suite runs on both engines.
load bank

HEADER='JobID|JobName|User|Account|State|Submit|Start|End|NCPUS|TotalCPU'
FIRST=1735689600

# attempts COUNT [ID]: of one job, each for an hour on 2 cores, with a step that is busy for half of that.
attempts() {
	awk -v count="$1" -v id="${2:-1}" -v first=$FIRST 'BEGIN { for (i = 0; i < count; i++) {
		start = first + 7200 * i; times = start - 5 "|" start "|" start + 3600
		print id "|n|alice|physics|" (i < count - 1 ? "REQUEUED" : "COMPLETED") "|" times "|2|"
		print id ".0|n|||COMPLETED|" times "|2|01:00:00" } }'
}

# parts COUNT: of one job, the first of which has COUNT cores, and each later one a core less, for a minute.
parts() {
	awk -v count="$1" -v first=$FIRST 'BEGIN { for (i = 1; i <= count; i++)
		print "1|n|alice|physics|" (i < count ? "RESIZING" : "COMPLETED") "|" first "|" first "|" first + 60 * i \
			"|" count + 1 - i "|" (i < count ? "" : "10:00:00") }'
}

# imported: takes rows on standard input, and prints how many runs were new and updated.
imported() { { echo "$HEADER" && cat; } | corehour import --csv --noheader - | cut -d, -f1,2; }

shuffled() { shuf --random-source "$SACCT"; }

@test "each of a job's 500 attempts counts once, in any order and however often it is read" {
	local id
	for id in 1 7_3; do
		use_new_store store
		same "$(attempts 500 $id | shuffled | imported)" 500,0
		same "$(attempts 500 $id | imported)" 0,0
		same "$(rows jobs,core_hours,cpu_eff report)" 500,1000,0.5
	done
	same "$(attempts 600 7_3 | sed '999s/REQUEUED/COMPLETED/' | imported)" 100,0
	quietly import --undo
	same "$(rows jobs,core_hours,cpu_eff report)" 500,1000,0.5
}

@test "steps that all come before their many attempts find them" {
	same "$(attempts 200 | sort -s -t '|' -k1,1r | imported)" 200,0
	same "$(rows jobs,core_hours,cpu_eff report)" 200,400,0.5
}

@test "among many attempts, the one that was running meets its end" {
	attempts 100 | sed '$d' | sed '$s/COMPLETED/RUNNING/' | imported
	same "$(attempts 100 | tail -2 | imported)" 0,1
	same "$(rows jobs,core_hours report)" 100,200
}

@test "sorted rows keep each step with its attempt, though the next began minutes later" {
	attempts 2 | sed "s/$((FIRST + 7200))/$((FIRST + 3900))/" | sort -t '|' -k1,1 -k7,7r | imported
	same "$(rows cpu_hours report)" 2
}

@test "many attempts with no times are told apart" {
	{ echo 'JobID|User|State|Elapsed|NCPUS' && yes '1|alice|REQUEUED|01:00:00|1' | head -99 && echo '1|alice|COMPLETED|01:00:00|1'; } >in
	same "$(totals --file in --file in)" 100,360000
}

@test "a job that was resized 199 times adds up in any order" {
	local order
	for order in cat tac shuffled; do
		use_new_store store
		parts 200 | $order | imported
		same "$(parts 200 | imported)" 0,0
		same "$order $(rows jobs,core_seconds,cpu_hours report)" "$order 1,$((60 * 200 * 201 / 2)),10"
	done
}

@test "a run of months is divided among periods by its time in each, in any zone" {
	local from=$((FIRST + 40000)) until=$((FIRST + 100 * 86400 + 777)) zone by
	echo "1|long|alice|physics|COMPLETED|$from|$from|$until|1|" | imported
	for zone in UTC Asia/Kolkata Pacific/Kiritimati America/New_York; do
		for by in day week month day,name; do
			same "$(csv report core_seconds --by $by --tz $zone | tr ' ' '\n' | awk '{ sum += $1 } END { print sum }')" $((until - from))
		done
		same "$(csv report core_seconds --since 2025-02 --until 2025-03 --tz $zone)" $((28 * 86400))
		same "$(csv report jobs,core_seconds --by state --since 2025-02-03T05:00 --until 2025-02-03T06:00 --tz $zone)" 0,3600
	done
	same "$(csv report core_seconds --by day --since 2025-01-02 --until 2025-01-05)" "86400 86400 86400"
	quietly db check
	quietly import --undo
	same "$(totals)" 0,0
}

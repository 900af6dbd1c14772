#!/usr/bin/env bats
# The time in the queue, the dimensions that need single runs, fiscal years and comparisons.
# This suite runs on both engines.
load history

# run_line ID ACCOUNT NAME DAY CORES MINUTES_IN_QUEUE: a run from noon to one.
run_line() {
	echo "$1|ann|$2|$3|COMPLETED|$4T08:00:00|$4T11:$((60 - $6)):00|$4T12:00:00|$4T13:00:00|$5|00:30:00|n$1"
}

import_months() {
	log in 'JobID|User|Account|JobName|State|Submit|Eligible|Start|End|NCPUS|TotalCPU|NodeList' \
		"$(run_line 1 top 'a*b' 2024-03-20 8 30)" "$(run_line 2 leaf axb 2025-01-31 1 30)" \
		"$(run_line 3 mid é1 2025-02-01 2 6)" "$(run_line 4 gone x 2025-02-28 4 12)" \
		"$(run_line 5 mid x 2025-03-01 3 6)" "$(run_line 6 leaf x 2025-03-31 9 30)"
	corehour import in
}

@test "each dimension, filter and percentile equals a plain computation, also after expire" {
	python3 "$BATS_TEST_DIRNAME/report_model.py" "$COREHOUR" "${SEED:-1}"
}

@test "a resized job is in the queue once, and a rerun on PBS for an unknown time" {
	same "$(csv report jobs,queued_hours --name once --file "$SLURM/resized/ended.psv")" 1,0.000555556
	same "$(csv report node,jobs --by node --sort node --name once --file "$SLURM/resized/ended.psv")" 'n1,1 n2,0'
	same "$(csv report state,queued_hours --by state --sort state --name rerun2 --file "$PBS")" 'COMPLETED, REQUEUED,0'
	said 'do not say when they became eligible; there are 1,'
	same "$(csv report queued_hours,queued_p50_hours --file "$GRID_ENGINE")" ,
}

@test "the record that shows a rerun on PBS decides, in either order" {
	grep ';E;49.head' "$PBS" >marked
	sed 's/ run_count=2//' marked >plain
	same "$(csv report queued_hours --file plain)" 0.002777778
	same "$(csv report jobs,queued_hours --file plain marked) $(csv report jobs,queued_hours --file marked plain)" '1, 1,'
}

@test "Grid Engine's tasks name their nodes, and without them only one slot has a node" {
	awk -F : -v OFS=: '$6 == 12 { if ($42 == "2.head") $2 = "other"; print }' "$GRID_ENGINE" >tasks
	awk -F : '$42 == "NONE"' tasks >alone
	same "$(csv report node,percent --by node --sort node --file alone)" 'head,50 ,50'
	said 'do not name all their nodes'
	corehour import tasks
	corehour expire --older-than now --archive old.zst
	same "$(csv report node,jobs,percent --by node)" 'head,1,50 other,1,50'
}

@test "a run that expired before its reservation was kept has an unknown one" {
	only_on_sqlite
	gzip -dc "$ROOT/tests/data/stores/format-10.db.gz" >"$COREHOUR_DB"
	[[ " $(csv report reservation --by reservation) " == *' (unknown) '* ]]
}

@test "patterns, the filters of jobs, depth, and the bar" {
	import_months
	same "$(csv jobs jobid --name 'a*b') / $(csv jobs jobid --name 'a\*b') / $(csv jobs jobid --name '?1')" '1 2 / 1 / 3'
	same "$(csv jobs jobid --workflow é --length 1h-4h --fiscal-year FY2025)$(csv jobs jobid --length 0-1h)" 3
	corehour project add top
	corehour project add mid --parent top
	corehour project add leaf --parent mid
	same "$(csv report project,core_hours --by project --tree --depth 1)" 'gone,4 top,23'
	same "$(csv report project,core_hours --by project --tree --depth 1 --project mid)" mid,15
	same "$(corehour report --by project --top 1 -o jobs,percent,queued_p50_hours --sort jobs | sed -n '3p;5p' | xargs)" \
		'leaf 2 ############ 37.0% 0.500 others 4 63.0% 0.100'
	fails 2 '--depth needs --tree' report --by project --depth 1
	fails 2 'not a range of run times' report --length 1h
	fails 2 'not a size' report --size 8-4
	fails 2 'not a number of GPUs' jobs --gpus a100
}

@test "--compare follows the calendar, keeps what has gone, and knows nothing of the time before the store" {
	import_months
	march=(--since 2025-03 --until 2025-04)
	same "$(csv report project,core_hours --by project "${march[@]}" --compare previous)" 'leaf,9,0, mid,3,2,0.5 gone,0,4,-1'
	said 'from 2025-02-01T00:00:00 until 2025-03-01T00:00:00'
	same "$(csv report core_hours,cpu_eff "${march[@]}" --compare year)" 12,0.083333333,8,0.5,0.0625,0.020833333
	same "$(csv report project,jobs_change --by project --sort jobs_change --top 1 "${march[@]}" --compare previous)" mid,0
	same "$(csv report month,jobs --by month --since 2025-03 --until 2025-05 --compare previous)" '2025-03,2,1,1 2025-04,0,2,-1'
	same "$(csv report jobs --fiscal-year 2024 --compare previous)" 1,,
	fails 2 'give --since' report --compare previous
	fails 2 'cannot be paired' report --by month --since 2025-03 --until 2025-03-20 --compare previous
}

@test "--compare sets like against like: weekdays, dates around a leap day, and the part of a window that is over" {
	local year
	year=$(date +%Y)
	log in 'JobID|User|Account|JobName|State|Submit|Eligible|Start|End|NCPUS|TotalCPU|NodeList' \
		"$(run_line 1 p x 2019-03-01 1 1)" "$(run_line 2 p x 2020-02-29 2 1)" "$(run_line 3 p x 2020-03-01 4 1)" \
		"$(run_line 4 p x 2020-03-04 8 1)" "$(run_line 5 p x 2021-03-01 6 1)" \
		"$(run_line 6 p x "$((year - 2))-06-01" 16 1)" "$(run_line 7 p x "$((year - 1))-06-01" 32 1)"
	corehour import in
	fields=core_hours,core_hours_before
	same "$(csv report week,$fields --by week --since 2021-03-01 --until 2021-03-08 --compare year)" 2021-W09,6,8
	same "$(csv report day,$fields --by day --since 2021-02-28 --until 2021-03-03 --compare year)" 2021-03-01,6,4
	same "$(csv report day,$fields --by day --since 2020-02-28 --until 2020-03-02 --compare year)" \
		'2020-02-29,2, 2020-03-01,4,1'

	# These windows end years from now. Left whole, the earlier ones would reach the run of last year.
	same "$(csv report $fields --since 30d --until +2y --compare year)" "$(csv report $fields --since 30d --compare year)"
	same "$(csv report $fields --since "$year" --until "$((year + 4))" --compare previous)" 0,0
	said "from $((year - 4))-01-01T00:00:00 until $((year - 4))-"
	said 'cut at the same point'
}

@test "the fiscal year begins in the config's month" {
	import_months
	log corehour.conf '[corehour]' 'fiscal_year_start = 3'
	same "$(csv report fiscal_year,jobs --by fiscal_year)" 'FY2025,4 FY2026,2'
	same "$(csv report jobs --since fy2026) $(csv report jobs --until FY2026) $(csv report jobs --fiscal-year 2025)" '2 4 4'
	fails 2 'FY2026 is outside' report --fiscal-year 2026 --until 2025-02
	fails 2 'takes one year' report --fiscal-year 26
	log corehour.conf '[corehour]' 'fiscal_year_start = 13'
	fails 1 'such as 7 or July' report
}

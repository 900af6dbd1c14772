#!/usr/bin/env bats
# This suite runs on both engines.
load history

# Alice holds 2 cores from 31 January 12:00 to 2 February 12:00. Bob's job never starts.
import_small() {
	log in 'JobID|User|Account|WCKey|JobName|State|Submit|Start|End|Timelimit|TotalCPU|AllocTRES' \
		'1|alice|phys|grant|long|COMPLETED|2025-01-31T10:00:00|2025-01-31T12:00:00|2025-02-02T12:00:00|4-00:00:00|1-00:00:00|cpu=2,gres/gpu=1,mem=4G,node=1' \
		'2|bob|chem||none|CANCELLED by 2|2025-01-31T10:00:00|None|2025-01-31T11:00:00|01:00:00|00:00:00|' \
		'3|carol|chem||wide|FAILED|2025-02-10T00:00:00|2025-02-10T00:00:00|2025-02-10T01:00:00|04:00:00|1-00:00:00|cpu=32,mem=1G,node=2' \
		'4|carol|||unmeasured|COMPLETED|2025-02-11T00:00:00|2025-02-11T01:00:00|2025-02-11T02:00:00|UNLIMITED|00:00:00|cpu=32,node=2'
	corehour import in
}

@test "every field" {
	import_small
	same "$(corehour report --csv 2>/dev/null | xargs)" \
		"jobs,users,core_seconds,core_hours,node_hours,gpu_hours,mem_gib_hours,cpu_hours,cpu_eff,mem_eff,time_eff,wasted_core_hours,wait_hours,avg_wait_hours,percent,utilisation 4,3,576000,160,52,48,193,48,0.375,,0.49,80,3,1,100,"
}

@test "a period or window gets only its part of a run" {
	import_small
	same "$(csv report month,user,jobs,core_hours --by month,user)" "2025-01,alice,0,24 2025-01,bob,1,0 2025-02,alice,1,72 2025-02,carol,2,64"
	same "$(csv report month,core_hours --by month --tz Asia/Tokyo)" "2025-01,6 2025-02,154"
	same "$(csv report jobs,users,core_hours --since 2025-02-01T06:00 --until 2025-02-02T12:00)" 0,0,60
	same "$(csv report jobs,core_hours --since 2025-02-02T12:00 --until 2025-02-03)" 1,0
	same "$(csv report week --by week) $(csv report quarter --by quarter) $(csv report year --by year)" "2025-W05 2025-W07 2025-Q1 2025"
}

@test "the days on which the clocks change have 23 and 25 hours" {
	log in 'JobID|State|Start|End|NCPUS' '1|COMPLETED|2025-01-01T00:00:00|2026-01-01T00:00:00|1'
	corehour import --tz Europe/Oslo in
	same "$(corehour report --by day --tz Europe/Oslo --csv -n -o day,core_hours | grep -v ',24$' | xargs)" \
		"2025-03-30,23 2025-10-26,25 2026-01-01,0"
}

@test "each dimension groups and filters" {
	corehour import "$SACCT" 2>/dev/null
	for case in cluster,lab,319 user,bob,125 group,dave,30 project,chem,69 account,physics,250 wckey,grant-42,2 \
		partition,gpu,30 qos,high,3 state,TIMEOUT,87 name,array,12 size,9-16,32; do
		IFS=, read -r dimension label seconds <<<"$case"
		same "$(csv report "$dimension,core_seconds" --by "$dimension" "--$dimension" "$label")" "$label,$seconds"
	done
	same "$(csv report core_seconds --user alice,61002 --user carol --state cd,to)" 281
	same "$(csv report core_seconds --wckey '(none)')" 317
}

@test "ranking" {
	import_small
	same "$(csv report user,percent --by user)" "alice,60 carol,40 bob,0"
	same "$(csv report user --by user --sort jobs --top 1)" carol
	same "$(csv report user --by user --sort cpu_eff --reverse)" "alice carol bob"
	same "$(csv report size --by size --sort size)" '2 17-32 ""'
	same "$(csv report month,user --by month,user --top 1)" "2025-01,alice 2025-02,alice"
}

@test "the table for people" {
	import_small
	same "$(corehour report --by month,project --top 2)" "month    project  jobs  users  core_hours  percent               gpu_hours  cpu_eff  time_eff
-------  -------  ----  -----  ----------  --------------------  ---------  -------  --------
2025-01  phys        0      0        24.0    15.0% ####               12.0      25%       50%
         chem        1      1         0.0     0.0%                     0.0

2025-02  phys        1      1        72.0    45.0% ############       36.0      25%       50%
         chem        1      1        32.0    20.0% #####               0.0      75%       25%
-------  -------  ----  -----  ----------  --------------------  ---------  -------  --------
others               1               32.0    20.0%                     0.0
total                4      3       160.0   100.0%                    48.0      38%       49%"
}

@test "unknown is empty or null, and a partial sum is pointed out" {
	import_small
	same "$(corehour report --name unmeasured --json -o cpu_hours,cpu_eff,gpu_hours | jq -c .)" '[{"cpu_hours":null,"cpu_eff":null,"gpu_hours":0}]'
	same "$(csv report cpu_hours)" 48
	said "some runs do not give cpu_hours"
	same "$(corehour report --by user --user nobody --json)" "[]"
}

@test "the site may bill by wckey" {
	import_small
	log corehour.conf '[cluster default]' 'project_from = wckey'
	same "$(csv report project,core_hours --by project)" "grant,96 ,64"
	log corehour.conf '[corehour]' 'projekt_from = wckey'
	fails 1 'no setting named "projekt_from"' report
}

@test "users' text stays text" {
	log in 'JobID|JobName|State|End' $'1|=1+1\e[2J\xff|COMPLETED|1735689700' "2|x'); DROP TABLE runs;--|COMPLETED|1735689700"
	corehour import in
	same "$(csv jobs jobname -j 1)" $'\'=1+1\e[2J\xef\xbf\xbd'
	same "$(corehour jobs -j 1 -n -o jobname)" $'=1+1\\x1b[2J\xef\xbf\xbd'
	same "$(corehour report --by name --json | jq -r '.[1].name')" "x'); DROP TABLE runs;--"
	same "$(csv report jobs --name "x'); DROP TABLE runs;--")" 1
}

@test "wrong usage" {
	import_small
	fails 2 '--by cannot take "usr"' report --by usr
	fails 2 "only one of day" report --by day,month
	fails 2 'there is no field "cores"' report --fields cores
	fails 2 "user is a field only if it is in --by" report --sort user
	fails 2 "is not a time" report --since 03/01/2025
	fails 2 "--until must be later" report --since 2025 --until 2025
	fails 2 "not a known time zone" report --tz Mars/Olympus
	fails 2 "there is no option --sinc" report --sinc 2025
	fails 2 "either --csv or --json" report --csv --json
	fails 2 "put --file before it" report in
	fails 2 "--as-cluster is for reading a log" report --as-cluster x
	fails 0 wasted_core_hours report --help-fields
}

@test "--waste ranks what was left idle, and says what would have been enough" {
	local run='COMPLETED|1740000000|1740000000|1740036000'
	log waste 'JobID|User|State|Submit|Start|End|AllocTRES|TotalCPU|TRESUsageInTot|TRESUsageInMax' \
		"1|ann|$run|cpu=32,mem=128G,node=2,gres/gpu=2|40:00:00||" \
		"1.0||$run|cpu=32,node=2|40:00:00|mem=16G|gres/gpuutil=0,mem=8G" \
		"2|bob|$run|cpu=4,mem=8G,node=1,gres/gpu=1|36:00:00|mem=6G|gres/gpuutil=97" "3|cy|$run|cpu=4,node=1|||"
	same "$(corehour report --waste --file waste --csv -n 2>/dev/null | xargs)" \
		"ann,280,16,3,1120,64,12,20 bob,4,4,,20,8,,0 cy,,4,,,,,"
	same "$(csv report idle_gpu_hours --file waste --user ann)" 20
	same "$(csv report day,idle_gpu_hours --file waste --by day --tz +00:00)" "2025-02-19,5.333333333 2025-02-20,14.666666667"
}

@test "--file over many batches, with every job again and out of order, is the store's answer" {
	local by
	"$ROOT/examples/make-sacct-log" 5000 1 70 >in 2>total
	{ cat in && tail -n +2 in | sort -r; } >twice
	corehour import in
	same "$(totals --file twice)" "5000,$(<total)"
	for by in month,user week,state name; do
		local question=(report --csv --by "$by" --since 2025-01-09T01:00 --until 2025-03-03T17:30 --tz UTC)
		same "$(corehour "${question[@]}" --file twice)" "$(corehour "${question[@]}")"
	done
}

# Three jobs of an hour, on n10, n2 and no partition at all.
import_partitions() {
	local run='COMPLETED|1735689600|1735689600|1735693200'
	log in 'JobID|Partition|State|Submit|Start|End|AllocCPUS|TotalCPU' "1|n10|$run|1|00:30:00" "2|n2|$run|1|" "3||$run|1|00:15:00"
	corehour import in
}

@test "names are sorted by the numbers in them, and what is unknown comes last either way" {
	import_partitions
	same "$(csv report partition,jobs --by partition)" "n2,1 n10,1 ,1"
	same "$(csv report partition,jobs --by partition --sort partition --reverse)" "n10,1 n2,1 ,1"
	same "$(corehour report -n -o partition --by partition --sort partition --reverse | xargs)" "n10 n2 (none)"
	same "$(csv report partition,cpu_eff --by partition --sort cpu_eff --reverse)" ",0.25 n10,0.5 n2,"
}

@test "--fields takes blanks and sacct's widths, as jobs does" {
	import_partitions
	same "$(csv report 'partition%20 jobs,,jobs' --by partition --top 1)" n2,1
	fails 2 '--top takes a number from 1 up, not "0"' report --top 0
}

@test "a window may be given in seconds since 1970, or as Grafana writes it" {
	local month
	month=$(date -u -d "$(date -u +%Y-%m-01) -1 month" +%s)
	log in 'JobID|State|Submit|Start|End|AllocCPUS' '1|COMPLETED|1735686000|1735686000|1735693200|1' \
		"2|COMPLETED|$((month - 3600))|$((month - 3600))|$((month + 7200))|2"
	corehour import in
	same "$(csv report core_hours --since 1735689600 --until 1735776000)" 1
	same "$(csv report core_hours --since 1735689600000 --until 2025-01-01T00:30:00Z)" 0.5
	same "$(csv report jobs,core_hours --since now-1M/M --until now-1M/M --tz UTC)" 1,4
}

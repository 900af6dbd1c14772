#!/usr/bin/env bats
load history

# pbs_line ID ACCOUNT [RESOURCE]
pbs_line() {
	echo "01/01/2025 12:00:00;E;$1.srv;user=alice group=g account=\"$2\" project=p jobname=n queue=q" \
		"ctime=1735732000 start=1735732000 exec_host=n1/0*4 exec_vnode=(n1:ncpus=4) ${3:-}" \
		"end=1735732100 Exit_status=0 resources_used.walltime=00:01:40"
}

@test "OpenPBS: E and R records count, and array parents do not" {
	# Summed from the log with other means: Resource_List.ncpus times resources_used.walltime.
	# Job 93 gave 2 of its cores back for its last 12 seconds.
	wanted=$(sed -z 's/line1\n/line1 /g' "$PBS" | grep -a ';[ER];[0-9]*\(\[[0-9]\+\]\)\?\.' |
		sed 's/.*Resource_List.ncpus=\([0-9]*\).*resources_used.walltime=00:\(..\):\(..\).*/\1 \2 \3/' |
		awk '{ sum += $1 * ($2 * 60 + $3) } END { print NR "," sum - 2 * 12 }')
	same "$(totals --file "$PBS")" "$wanted"
	same "$(csv jobs jobid,state,error -j 33,34,35,37,49 --file "$PBS")" \
		"33,FAILED,3 34,FAILED,139 35,TIMEOUT,-29 37,CANCELLED,143 49,REQUEUED,-11 49,COMPLETED,0"
	same "$(csv jobs project,ncpus,nnodes,gpus,mem,nodelist -j 46 --file "$PBS")" 'higgs,3,2,1,1610612736,"node01,node02"'
}

@test "OpenPBS: account strings are text" {
	jobs=$(seq -s, 3 16)
	same "$(csv jobs user,state,ncpus -j "$jobs" --file "$PBS" | xargs -n1 | uniq -c | xargs)" "14 alice,COMPLETED,1"
	same "$(corehour jobs -j "$jobs" --file "$PBS" --json -o account | jq -c 'map(.account)')" \
		'["two words","say \"hi\" there","it'\''s","it'\''s \"both\" kinds","a=b;c=d","x\" user=bob Exit_status=9 y=\"z","café-物理","a,b","back\\slash","line1\nline2","tab\there","latin1-�","007","1e5"]'
}

@test "OpenPBS: text that imitates a record's end changes nothing, or is reported" {
	fake='x" project=z jobname=n queue=q ctime=1735732000 start=1735732000 exec_vnode=(n:ncpus=1)'
	{
		pbs_line 1 "$fake end=1735732001 y=\"z"
		pbs_line 2 a "Resource_List.note='a' end=1735732001 resources_used.walltime=1 y='z'"
		pbs_line 3 a 'Resource_List.note="a jobname=b"'
		pbs_line 4 "$fake y='" "Resource_List.note=\"z' z=a\""
	} >in
	fails 3 "in:4: skipped: ambiguous" import in
	same "$(csv jobs jobid,project,core_seconds)" "1,p,400 2,p,400 3,p,400"
}

@test "Torque" {
	same "$(csv jobs jobid,user,account,state,ncpus,nnodes,gpus,elapsed --file "$WRITTEN/torque.log")" \
		"1,alice,two words user=bob,COMPLETED,3,2,,100 2_5,alice,x exec_vnode=(n:ncpus=1),TIMEOUT,28,1,2,100 3_2,alice,,FAILED,4,1,6,110"
}

@test "Grid Engine: task rows give CPU time but are not runs" {
	same "$(totals --file "$GRID_ENGINE")" 20,132
	same "$(csv jobs jobid,ncpus,cpu -j 12 --file "$GRID_ENGINE")" "12,2,0.2 12.1.head,,0.015 12.2.head,,0.013"
	tac "$GRID_ENGINE" >backwards
	same "$(everything --file backwards 2>/dev/null)" "$(everything --file "$GRID_ENGINE" 2>/dev/null)"
	same "$(csv jobs state,project,core_seconds -j 4,8,14,15 --file "$GRID_ENGINE")" \
		"TIMEOUT,,6 REQUEUED,,2 COMPLETED,,2 FAILED,,0 COMPLETED,chem,1"
}

@test "Grid Engine: milliseconds, colons in the category, and shifted rows" {
	grep ':live:' "$GRID_ENGINE" | sed 's/:\(17982185..\)/:\1250/g; s/h_rt=600/h_rt=0:10:00/' >in
	grep ':plain:' "$GRID_ENGINE" | sed 's/plain/a:b/' >>in
	fails 3 "in:2: skipped: field 6" import in
	same "$(csv jobs start,core_seconds,timelimit)" 2026-12-25T17:08:32+00:00,80,600
}

@test "Grid Engine: a parallel job's GPUs are unknown until the site says how they count" {
	same "$(csv jobs gpus,ncpus -j 1 --file "$GRID_ENGINE")" ,2
	said "set gpu_per"
	log corehour.conf '[gridengine]' 'gpu_per = slot'
	same "$(csv jobs gpus -j 1,2 --file "$GRID_ENGINE")" "2 0"
}

@test "Grid Engine: a request's small letter is a power of 1000" {
	local unit
	for unit in G:4294967296 g:4000000000; do
		grep ':live:' "$GRID_ENGINE" | sed "s/-l [^ :]*/-l h_vmem=2${unit%:*}/" >in
		same "$(csv jobs ncpus,mem --file in)" "2,${unit#*:}"
	done
}

@test "Grid Engine: JSON lines" {
	same "$(csv jobs jobid,core_seconds,cpu,mem -X --file "$WRITTEN/accounting.jsonl")" "1,400,200.5,4294967296 2,400,7,4294967296"
}

@test "LSF" {
	same "$(csv jobs jobid,state,error,ncpus,nnodes,elapsed,cpu --file "$WRITTEN/lsb.acct")" \
		"1,COMPLETED,0,2,1,90,70 2_3,CANCELLED,130,24,2,90,70 3,TIMEOUT,0,1,1,90,70 4,COMPLETED,0,1,1,100,70 5,CANCELLED,0,0,0,0,"
	same "$(csv jobs jobname -j 1,4 --file "$WRITTEN/lsb.acct")" '"a ""b"" c" "two lines"'
	head -c 200 "$WRITTEN/lsb.acct" >in
	fails 3 "in:1: skipped: it is cut short" import in
}

@test "Standard Workload Format" {
	same "$(csv jobs jobid,user,state,core_seconds,cpu_eff,mem_eff --file "$WRITTEN/workload.swf")" \
		"1,7,COMPLETED,400,0.5,0.5 2,8,,41,, 3,8,CANCELLED,0,, 4,7,FAILED,60,,"
	same "$(csv jobs start -j 1 --file "$WRITTEN/workload.swf")" 2025-01-01T12:00:10+00:00
	same "$(grep -v '^;' "$WRITTEN/workload.swf" | totals --file -)" 4,501
	said "no UnixStartTime"
}

@test "other sites' logs give their known totals" {
	samples=${COREHOUR_SAMPLES:-$ROOT/../shared/samples/public}
	[[ -f $samples/expected.tsv ]] || skip "COREHOUR_SAMPLES does not name a folder with expected.tsv"
	while IFS=$'\t' read -r file runs users seconds top top_seconds _; do
		# SOURCES.md lists the columns of the exports that have no header, by the start of their names.
		name=$(basename "$file")
		columns=$(sed -n "s/^- .${name%%-*}-\*.: .\(JobID[A-Za-z,]*\).$/\1/p" "$samples/SOURCES.md")
		[[ $file == sacct/* ]] || columns=
		rm -f store.db
		corehour import ${columns:+--columns "$columns"} "$samples/$file" >/dev/null 2>&1
		same "$file $(csv report jobs,users,core_seconds)" "$file $runs,$users,$seconds"
		[[ $top == - ]] || same "$file $(csv report user,core_seconds --by user --top 1)" "$file $top,$top_seconds"
	done < <(tail -n +2 "$samples/expected.tsv")
}

@test "an archive is called one, whatever --type says" {
	tar cf in corehour.conf
	fails 1 "it is a tar archive" import --type pacct in
	fails 1 "it is a tar archive" import --type lsf in
}

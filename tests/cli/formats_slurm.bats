#!/usr/bin/env bats
load history

HEADER='JobID|User|JobName|State|Start|End|AllocCPUS'
TIMES='2025-01-01T00:00:00|2025-01-01T00:01:40'

@test "usage by account and user is what sreport shows" {
	wanted=$(awk -F'|' '$1 == "lab" && $3 { print $2 "," $3 "," $5 }' "$SLURM/sreport-account-by-user.psv" | sort | paste -sd ' ')
	same "$(wc -w <<<"$wanted")" 5
	for log in "$SACCT" "$SLURM"/{sacct.json.gz,sacct-typical-{D.psv,epoch-noconvert.psv,unit-separator.txt}}; do
		same "$(csv report account,user,core_seconds --by account,user --sort account --file "$log")" "$wanted"
	done
}

@test "GPU and memory time are what sreport shows" {
	found=$(corehour report --file "$SACCT" --json | jq -r '.[0] | [.gpu_hours * 3600, .mem_gib_hours * 3686400 | round] | @csv')
	# sreport has 68220 MiB-seconds: it also counts job 16's 100 MiB for the 4 seconds that it was suspended.
	same "$found" 38,67820
}

@test "exports without duplicates lack only the requeued run" {
	columns=$(head -1 "$SLURM/sacct-typical-D.psv" | tr '|' ,)
	same "$(totals --file "$SLURM/sacct-typical-p.psv")" 28,316
	same "$(totals --file "$SLURM/sacct-typical-X.psv")" 28,316
	same "$(totals --file "$SLURM/sacct-long.txt")" 28,316
	same "$(totals --file "$SLURM/sacct-typical-n.psv" --columns "$columns")" 28,316
	same "$(tail -n +2 "$SLURM/sacct-typical-p.psv" | totals --file - --columns "$columns")" 28,316
	fails 1 "name its columns with --columns" report --file "$SLURM/sacct-typical-n.psv"
}

@test "pipes, line breaks and keys in a job's name change nothing else" {
	for log in "$SACCT" "$SLURM"/{sacct.json.gz,sacct-typical-D.psv,sacct-typical-p.psv,jobcomp-filetxt.log}; do
		same "$(csv jobs jobid,user,account,state,ncpus,elapsed -X -j 24,25,29 --file "$log")" \
			"24,alice,physics,COMPLETED,1,1 25,alice,physics,COMPLETED,1,1 29,dave,chem,COMPLETED,1,1"
		same "$(csv jobs jobname -X -j 25,29 --file "$log")" '"line1 line2" x JobState=FAILED'
	done
	same "$(csv jobs jobname,comment -X -j 24 --file "$SACCT")" 'a|b|c,x|y'
}

@test "a name that imitates other columns is read as a name" {
	log in "$HEADER" "1|alice|x|FAILED|$TIMES|1|COMPLETED|$TIMES|64"
	same "$(csv jobs state,ncpus --file in)" COMPLETED,64
}

@test "a row that can be billed in two ways is reported" {
	log in 'JobID|JobName|User|Comment|State|End|Elapsed|NCPUS' \
		'1|x|bob|alice|y|COMPLETED|1735689700|00:01:40|1' '2|x|alice|y|COMPLETED|1735689700|00:01:40|1'
	fails 3 "in:2: skipped: ambiguous" import in
	same "$(csv jobs jobid)" 2
}

@test "a row that a name's line break may have forged is reported" {
	log in "$HEADER" "1|alice|x" "2|bob|y|COMPLETED|$TIMES|64" "3|carol|z|COMPLETED|$TIMES|1"
	fails 3 "in:3: skipped: ambiguous" import in
	same "$(csv jobs user)" carol
	jobcomp_line 1 $'x\nJobId=2 UserId=bob(2) GroupId=g(1) Name=y' 2025-01-01T00:00:00 2025-01-01T00:01:00 >in
	fails 3 "in:2: skipped: ambiguous" import in
	same "$(csv jobs user)" carol
}

@test "jobcomp: keys in a name or folder are text, or else reported" {
	times=(2025-01-01T00:00:00 2025-01-01T00:01:00)
	{
		jobcomp_line 1 'a UserId=bob(2) ProcCnt=1 JobState=FAILED WorkDir=/' "${times[@]}"
		jobcomp_line 2 b "${times[@]}" '/x ProcCnt=99 Account=other Cluster=d'
		jobcomp_line 3 "c JobState=FAILED StartTime=${times[0]} EndTime=${times[0]} WorkDir=/" "${times[@]}"
	} >in
	fails 3 "in:3: skipped: ambiguous" import in
	same "$(csv jobs user,cluster,account,state,core_seconds)" "alice,c,phys,COMPLETED,120 alice,c,phys,COMPLETED,120"
}

@test "jobcomp: a requeue has ended, and dates without a year need one" {
	same "$(csv jobs state,elapsed -j 15 --file "$SLURM/jobcomp-filetxt.log")" "REQUEUED,3 COMPLETED,8"
	old='UserId=alice(1) Name=x JobState=COMPLETED Partition=p TimeLimit=UNLIMITED'
	log in "JobId=1 $old StartTime=12/31-22:00:00 EndTime=12/31-23:00:00 NodeList=n1 NodeCnt=1" \
		"JobId=2 $old StartTime=12/31-23:00:00 EndTime=01/01-01:00:00 NodeList=n1 NodeCnt=1"
	fails 1 "--year" report --file in
	same "$(csv report year,node_hours,core_hours --by year --year 2005 --file in)" "2005,2, 2006,1,"
}

@test "what scontrol shows is not taken for jobcomp" {
	log in 'JobId=1 JobName=x UserId=alice(1) JobState=RUNNING StartTime=2025-01-01T00:00:00 EndTime=2025-01-02T00:00:00'
	fails 1 "not a known kind" import in
}

@test "aligned output says what was cut" {
	same "$(csv jobs jobid,jobname,state -X -j 7,13,25 --file "$SLURM/sacct-default.txt")" \
		'7,oom,OUT_OF_MEMORY 13,cancel-ru+,CANCELLED 25,"line1 lin+",COMPLETED'
	said 'sacct cut the JobName short ("cancel-ru+")'
	log in 'JobID    Elapsed' '------ ---------' '1234_+  00:00:01' '1235    00:00:02'
	fails 3 "in:3: skipped: sacct cut the JobID short" jobs --file in
}

@test "JSON of newer versions" {
	same "$(csv jobs jobid,jobidraw,state,exitcode,timelimit,gpus,cpu_eff,mem_eff -X --file "$WRITTEN/sacct-new.json")" \
		"5_4,7,FAILED,0:9,120,3,0.5,0.5 8,8,REQUEUED,0:9,120,3,, 9,9,RUNNING,0:9,120,3,,"
	same "$(cat "$WRITTEN"/sacct-new.json{,} | totals --file -)" 2,480
	log in '{"jobs": [{"job_id": 1, "job_state": "RUNNING"}]}'
	fails 1 "this is the queue" import in
}

@test "JSON that is cut short gives its whole jobs" {
	head -c -300 "$WRITTEN/sacct-new.json" >in
	fails 3 "the JSON is cut short" import in
	same "$(totals)" 2,480
}

@test "GPUs and memory in each of their spellings" {
	log in 'JobID|State|Elapsed|NCPUS|NNodes|ReqMem|AllocTRES' \
		'1|COMPLETED|01:00:00|4|2|1Gc|' '2|COMPLETED|01:00:00|1.50K|2|62.50Gn|' '3|COMPLETED|01:00:00|4|2|0n|' \
		'4|COMPLETED|01:00:00|||16?|billing=9,cpu=3,gres/gpu:a100=1,gres/gpu=1,gres/gpumem=40G,mem=1G,node=1'
	same "$(csv jobs ncpus,mem,gpus --file in)" "4,4294967296, 1536,134217728000, 4,, 3,1073741824,1"
}

@test "a state that is not known is kept, with a warning and no usage" {
	log in "$HEADER" "1|alice|x|FOO|$TIMES|1"
	same "$(totals --file in)" 0,0
	said 'the state "FOO" is not known'
	same "$(csv jobs state --file in)" FOO
}

@test "jobacct.log, layout A" {
	same "$(csv jobs jobid,user,state,ncpus,elapsed -X --file "$WRITTEN/jobacct-a.log")" \
		"1,500,COMPLETED,4,100 2,501,TIMEOUT,2,60 3,500,RUNNING,8,"
	same "$(totals --file "$WRITTEN/jobacct-a.log")" 2,520
}

@test "jobacct.log: a suspension whose beginning is in another file is named" {
	awk '!($9 == 2 && !seen++)' "$WRITTEN/jobacct-b.log" >in
	totals --file in
	said "join the files with cat"
}

@test "jobacct.log, layout B, also when split across files" {
	wanted="10,phys,COMPLETED,0,400,30 11,,FAILED,3,120, 12,chem,RESIZING,0,400, 12,chem,COMPLETED,0,120,"
	same "$(csv jobs jobid,account,state,error,core_seconds,cpu -X --file "$WRITTEN/jobacct-b.log")" "$wanted"
	split -l 6 "$WRITTEN/jobacct-b.log" part-
	same "$(csv jobs jobid,account,state,error,core_seconds,cpu -X --file part-ab part-aa)" "$wanted"
}

@test "the hour that repeats in autumn is settled by Elapsed" {
	log in 'JobID|State|Submit|Start|End|ElapsedRaw|NCPUS' \
		'1|COMPLETED|2025-10-26T01:00:00|2025-10-26T02:30:00|2025-10-26T02:10:00|2400|1' \
		'2|COMPLETED|2025-10-26T01:00:00|2025-10-26T02:30:00|2025-10-26T03:30:00|3600|1' \
		'3|COMPLETED|2025-10-26T01:00:00|2025-10-26T02:30:00|2025-10-26T03:30:00|7200|1' \
		'4|COMPLETED|2025-10-26T01:00:00|2025-10-26T02:10:00|2025-10-26T02:20:00|600|1'
	corehour import --tz Europe/Oslo in
	same "$(csv jobs start -j 1,2,3)" "2025-10-26T00:30:00+00:00 2025-10-26T01:30:00+00:00 2025-10-26T00:30:00+00:00"
	log exact 'JobID|State|Submit|Start|End|ElapsedRaw|NCPUS' '4|COMPLETED|1761433200|1761441000|1761441600|600|1'
	same "$(corehour import exact)" "Runs: 0 new, 1 updated, 0 unchanged, 0 skipped"
	same "$(csv jobs start -j 4)" 2025-10-26T01:10:00+00:00
}

@test "jobcomp across both clock changes" {
	{
		jobcomp_line 1 spring 2025-03-30T01:30:00 2025-03-30T03:30:00
		jobcomp_line 2 first 2025-10-26T01:50:00 2025-10-26T02:50:00
		jobcomp_line 3 second 2025-10-26T01:10:00 2025-10-26T02:10:00
	} >in
	same "$(csv jobs elapsed --tz Europe/Oslo --file in)" "3600 3600 7200"
	said "in:2: warning: ambiguous: the clocks went back"
}

@test "Slurm's own mark for memory that it does not know is no cause for a warning" {
	log waiting 'JobID|State|Submit|ReqMem' '1|PENDING|2025-01-01T00:00:00|18446744073709551616.00M'
	same "$(corehour jobs --csv --noheader -o JobID,ReqMem --file waiting 2>&1)" 1,
}

@test "an impossible Eligible is unknown, as the warning says" {
	log in 'JobID|State|Submit|Eligible' '1|PENDING|2025-01-01T00:00:00|10413792000'
	same "$(csv jobs JobID,Eligible --file in)" 1,
	said "count as unknown"
}

#!/usr/bin/env bats
# Records that cannot be taken at their word. This suite runs on both engines.
load bank

TIMES='2025-03-01T09:00:00|2025-03-01T10:00:00|2025-03-01T11:00:00|01:00:00'
SAFE='JobID|Cluster|User|Account|Submit|Start|End|Elapsed|NCPUS|State'

@test "a federation's revoked copy is no job, and has not waited" {
	log both.psv "$SAFE" '67108900|east|ann|a|2025-03-01T09:00:00|2025-03-01T10:00:00|2025-03-01T10:00:00|00:00:00|4|REVOKED' \
		"67108900|west|ann|a|$TIMES|4|COMPLETED"
	same "$(csv report jobs,core_hours,wait_hours --file both.psv)" 1,4,1
	sed 3d both.psv >east.psv
	sed 2d both.psv >west.psv
	corehour import east.psv
	corehour import west.psv
	same "$(csv report cluster,jobs,wait_hours --by cluster)" west,1,1
}

@test "CPU time that the cores cannot have given is left out, and its job is named" {
	log cpu.psv 'JobID|User|Submit|Start|End|Elapsed|NCPUS|TotalCPU|State' \
		"1|ann|$TIMES|2|3-20:00:00|COMPLETED" "2|ann|$TIMES|64|06:24:00|COMPLETED"
	same "$(csv report core_hours,cpu_hours,cpu_eff --file cpu.psv)" 66,6.4,0.1
	said "job 1 has over 4 times the CPU time"
	same "$(csv jobs jobid,cpu_eff --file cpu.psv)" "1, 2,0.1"
}

@test "a job that used somewhat more cores than it had still shows it" {
	log cpu.psv 'JobID|User|Submit|Start|End|Elapsed|NCPUS|TotalCPU|State' "1|ann|$TIMES|2|04:00:00|COMPLETED"
	same "$(csv report cpu_eff --file cpu.psv)" 2
	same "$(cat messages)" ""
}

@test "memory that no node can have is left out" {
	log memory.psv 'JobID|Submit|Start|End|Elapsed|NCPUS|NNodes|ReqMem|MaxRSS|State' \
		"1|$TIMES|1|1|4G||COMPLETED" "1.batch|$TIMES|1|1||4000T|COMPLETED" \
		"2|$TIMES|1|1|4G||COMPLETED" "2.batch|$TIMES|1|1||1G|COMPLETED"
	same "$(csv report mem_eff --file memory.psv)" 0.25
	said "job 1 has more memory in use"
}

@test "attempts that look alike for lack of times each count, and a log read twice counts once" {
	log alike.psv 'JobID|AllocCPUS|Elapsed|State' '1|1|01:00:00|REQUEUED' '2|1|01:00:00|COMPLETED' \
		'1|1|01:00:00|REQUEUED' '1|1|01:00:00|COMPLETED'
	same "$(totals --file alike.psv)" 4,14400
	(cat alike.psv && tail -n +2 alike.psv) >twice.psv
	same "$(totals --file twice.psv --file alike.psv)" 4,14400
}

# An export whose last column is the job's name, in which a line break can begin a row of the user's making.
forgeable() { log "$1" "$SAFE|JobName" "${@:2}"; }

@test "a forgeable row adds no run to the time of a safe export" {
	log safe.psv "$SAFE" "5|c|ann|a|$TIMES|2|COMPLETED"
	forgeable names.psv "5|c|ann|a|$TIMES|2|COMPLETED|x" "6|c|carol|b|$TIMES|100000|COMPLETED|y" \
		"7|other|bob|b|$TIMES|1|COMPLETED|z" "8|c|bob|b|${TIMES//03-01/04-01}|1|COMPLETED|z"
	corehour import safe.psv
	fails 3 "job 6 is skipped: a safe export of that time has no such run" import names.psv
	same "$(csv jobs jobid,name,ncpus)" "5,x,2 7,z,1 8,z,1"
	corehour import --force names.psv
	same "$(totals --user carol)" 1,360000000
}

@test "a safe export that is taken back vouches for nothing" {
	log safe.psv "$SAFE" "5|c|ann|a|$TIMES|2|COMPLETED"
	forgeable names.psv "6|c|carol|b|$TIMES|1|COMPLETED|y"
	corehour import safe.psv
	corehour import --undo
	corehour import names.psv
	same "$(totals)" 1,3600
}

@test "a forgeable row changes nothing that a safe export gives, whichever comes first" {
	log safe.psv "$SAFE" "5|c|ann|a|$TIMES|2|COMPLETED"
	log no_account.psv 'JobID|Cluster|User|Submit|Start|End|Elapsed|NCPUS|State' "5|c|ann|$TIMES|2|COMPLETED"
	forgeable forged.psv "5|c|zed|z|$TIMES|999|TIMEOUT|x"
	for logs in "safe.psv forged.psv" "forged.psv safe.psv" "no_account.psv forged.psv safe.psv"; do
		use_new_store store
		for name in $logs; do corehour import "$name"; done
		same "$(csv jobs user,account,ncpus,state,name)" ann,a,2,COMPLETED,x
	done
}

@test "a forgeable row adds no step to those of a safe export" {
	log safe.psv "$SAFE|TotalCPU" "5|c|ann|a|$TIMES|2|COMPLETED|" "5.0|c||a|$TIMES|2|COMPLETED|01:00:00"
	log forged.psv "$SAFE|TotalCPU|JobName" "5|c|ann|a|$TIMES|2|COMPLETED||x" "5.0|c||a|$TIMES|2|COMPLETED|02:00:00|y" \
		"5.1|c||a|$TIMES|2|COMPLETED|01:00:00|z"
	for logs in "safe.psv forged.psv" "forged.psv safe.psv"; do
		use_new_store store
		for name in $logs; do corehour import "$name"; done
		same "$(csv report cpu_eff)" 0.5
	done
}

@test "a forged resize does not cut a safe run short, whichever comes first" {
	local header='JobID|Cluster|User|State|Submit|Start|End|ElapsedRaw|NCPUS' logs
	log safe.psv "$header" '2|c|ann|COMPLETED|1740823200|1740823200|1740826800|3600|100'
	log forged.psv "$header|JobName" '2|c|ann|RESIZING|1740823200|1740823200|1740826799|0|1|x'
	for logs in "safe.psv forged.psv" "forged.psv safe.psv"; do
		use_new_store store
		for name in $logs; do run corehour import "$name"; done
		same "$(totals)" 1,360000
	done
}

@test "the parts of a forged resize give way to the safe record, in any order and beside a running one" {
	local header='JobID|Cluster|User|State|Submit|Start|End|ElapsedRaw|NCPUS' logs
	local part='2|c|ann|RESIZING|1740823200|1740823200|1740826600|3400|1000|x'
	log running "$header" '2|c|ann|RUNNING|1740823200|1740823200|Unknown|3500|100'
	log ended "$header" '2|c|ann|COMPLETED|1740823200|1740823200|1740826800|3600|100'
	log part "$header|JobName" "$part"
	log parts "$header|JobName" "$part" '2|c|ann|COMPLETED|1740826600|1740823200|1740826800|3600|1|x'
	for logs in "running part ended" "part running ended" "running part running ended part" "parts ended" \
		"running parts ended ended" "ended parts"; do
		use_new_store store
		physics
		quietly bank deposit physics 5000 --since 2025
		quietly project set physics --default-for ann
		for name in $logs; do run corehour import "$name"; done
		same "$logs $(totals) $(standing)" "$logs 1,360000 100,0,4900"
		quietly db check
	done
}

@test "a safe export with no Submit column does not rule out a resize" {
	local header='JobID|Cluster|User|State|Start|End|ElapsedRaw|NCPUS' last='2|c|ann|COMPLETED|1740823200|1740830400|7200|10'
	log names "$header|JobName" '2|c|ann|RESIZING|1740823200|1740826800|3600|100|x' "$last|x"
	log safe "$header" "$last"
	corehour import names
	corehour import safe
	same "$(totals)" 1,396000
}

@test "a safe export names the runs of its time that only a forgeable one gave" {
	log safe.psv "$SAFE" "5|c|ann|a|$TIMES|2|COMPLETED"
	forgeable names.psv "5|c|ann|a|$TIMES|2|COMPLETED|x" "6|c|carol|b|$TIMES|9|COMPLETED|y"
	corehour import names.psv
	fails 0 "job 6 is not in this safe export" import safe.psv
	[[ $output != *"job 5"* ]]
}

@test "a forgeable row adds no GPUs, no CPU time and no undated run to a safe export" {
	local header='JobID|Cluster|User|State|Submit|Start|End|ElapsedRaw|AllocTRES|TotalCPU' times='1740823200|1740823200|1740826800|3600'
	log safe.psv "$header" "2|c|ann|COMPLETED|$times|cpu=1,mem=1G|00:30:00"
	log forged.psv "$header|JobName" "2|c|ann|COMPLETED|$times|cpu=1,mem=1G,gres/gpu=1000|00:30:00|x" \
		"2.7|c||COMPLETED|$times|cpu=1|03:00:00|x" '9|c|carol|COMPLETED|1740824000|Unknown|Unknown|360000|cpu=1000||x'
	corehour import safe.psv
	fails 3 "job 9 is skipped" import forged.psv
	same "$(csv report core_hours,gpu_hours,cpu_hours)" 1,,0.5
}

@test "a forgeable row does not fill in what a safe export lacks, unless it is forced" {
	local header="$SAFE|Partition|AllocTRES|TotalCPU|JobName" name
	local job="5|c|ann|a|$TIMES|2|COMPLETED|gpu|cpu=2,mem=1G,gres/gpu=1000||x" step="5.0|c||a|$TIMES|2|COMPLETED||cpu=2|01:00:00|y"
	log safe.psv "$SAFE" "5|c|ann|a|$TIMES|2|COMPLETED"
	log both.psv "$header" "$job" "$step"
	log step.psv "$header" "$step"
	corehour import safe.psv
	for name in step.psv both.psv; do
		fails 0 "job 5 has figures or an owner that its safe export lacks" import "$name"
		same "$(csv report partition,core_hours,gpu_hours,cpu_hours --by partition)" ,2,,
	done
	same "$(csv jobs name)" x
	corehour import --force both.psv
	corehour import both.psv
	same "$(csv report partition,core_hours,gpu_hours,cpu_hours --by partition)" gpu,2,1000,1
}

#!/usr/bin/env bats
# This suite runs on both engines.
# shellcheck disable=SC2154 # start_server sets variables
load bank

ids() { csv jobs jobid --file "$SACCT" "$@"; }

header() { corehour jobs --file "$SACCT" --csv "$@" 2>/dev/null | sed -n 1p; }

@test "the sets of columns" {
	same "$(header)" jobstep,jobname,partition,nprocs,status,error,user,ncpus,elapsed,cpu_eff,mem_eff
	same "$(header --brief)" jobstep,status,error
	same "$(header --long)" jobstep,usercpu,systemcpu,minflt,majflt,nprocs,ncpus,elapsed,status,error
	same "$(header --format=JobID,STATE,maxrss%20 -o psize)" JobID,STATE,maxrss,psize
	fails 2 'there is no field "Foo"' jobs --file "$SACCT" -o Foo
	fails 0 MaxVMSize jobs --help-fields
}

@test "-P shows what sacct showed" {
	fields=JobID,JobIDRaw,User,Account,Partition,ExitCode,Start,End,Elapsed,Timelimit,NCPUS,CPUTimeRAW,NodeList
	wanted=$(awk -F'|' -v OFS='|' 'NR == 1 || $1 ~ /^(4|8_3|20\+1)(\.|$)/ { print $1, $2, $4, $6, $7, $11, $14, $15, $16, $18, $20, $27, $30 }' \
		"$SLURM/sacct-typical-D.psv")
	same "$(corehour jobs -a -P -j 4,8_3,20+1 -o "$fields" --file "$SACCT" 2>/dev/null)" "$wanted"
	same "$(corehour jobs -X -n -p -j 24 -o JobID,JobName --file "$SACCT" 2>/dev/null)" '24|a\x7cb\x7cc|'
}

@test "--jobs takes jobs, tasks, raw ids and steps" {
	same "$(ids -j 4)" "4 4.batch 4.0 4.1 4.2"
	same "$(ids -j 4.1,3.batch)" "3.batch 4.1"
	same "$(ids -X -j 8,10)" "8_1 8_2 8_3 8_4"
	same "$(ids -X -j '14,8[2],21')" "8_2 8_3 20+1"
	fails 2 "is not a job id" jobs --file "$SACCT" -j x
}

@test "filters" {
	same "$(ids -X --state to,oom,REQUEUED,ca)" "1 7 13 15 32"
	same "$(ids -X --uid 61004 -A physics)" 22
	same "$(ids -X --gid bob -s f)" "5 6"
	same "$(ids -X -r gpu) $(ids -X --wckey grant-42)" "17 22"
	same "$(ids -X -S 2026-12-25T17:07:00 -E 2026-12-25T17:07:15)" "1 30"
	same "$(csv jobs jobid -X -s r,s -S 2030 --file "$SLURM/sacct-while-running.psv")" "1 2 16 17"
	fails 2 "is not a state" jobs --file "$SACCT" -s xyz
}

@test "--total takes maxima, sums and the first exit code that is not zero" {
	fields=minflt,majflt,psize,vsize,usercpu,systemcpu,cpu,nprocs,error
	same "$(csv jobs "$fields" --total -j 1 --file "$WRITTEN/jobacct-a.log")" 700,8,4096000,12288000,107,15.5,122.5,7,3
	same "$(csv jobs error -j 4 --file "$SACCT") / $(csv jobs error -X -j 4 --file "$SACCT")" "0 0 0 0 2 / 2"
}

@test "efficiency is unknown where nothing was measured" {
	same "$(csv jobs cpu,cpu_eff,time_eff -X -j 3 --file "$SACCT")" 2.571,0.64275,0.006666667
	same "$(csv jobs cpu,cpu_eff,mem_eff -j 3 --file "$SLURM/sacct-typical-X.psv")" ,,
}

@test "a total of memory that lacks the second node is not believed" {
	# Job 2 has a task of 60 MiB on each of two nodes.
	same "$(csv jobs mem_peak -X -j 2 --file "$SACCT")" $((2 * 61888 * 1024))
	same "$(csv jobs mem_peak -X -j 2 --file "$SLURM/sacct-typical-D.psv")" '""'
}

@test "a long listing has one header and every row" {
	"$ROOT/examples/make-sacct-log" 45000 2>/dev/null | corehour import -
	same "$(corehour jobs --brief | wc -l) $(corehour jobs --brief --json | jq length)" "45002 45000"
}

@test "--last gives the runs that ended last, however far back they lie" {
	"$ROOT/examples/make-sacct-log" 3000 >year 2>/dev/null
	corehour import year
	for filter in --user=u000 --user=u137 --state=f "--until=2025-03-01" --since=2025-12-20; do
		same "$(csv jobs end -X --last 7 "$filter")" "$(corehour jobs -X --csv -n -o end "$filter" | sort -r | head -7 | paste -sd ' ')"
	done
	fails 2 "either --last or --jobs" jobs --last 1 -j 1
}

@test "job-history passes over a window, which it does not declare" {
	quietly import "$SACCT"
	token=$(corehour token create --user alice)
	touch corehour.conf
	start_server
	curl -fs -o /dev/null --unix-socket "$socket" -H "Authorization: Bearer $token" \
		-H 'Accept: application/vnd.corehour.table' 'http://localhost/api/v1/job-history?job=1&since=2025'
	same "$(grep -c CRITICAL server.log)" 0
}

@test "--sort ranks runs by any field, and their steps follow them" {
	corehour import "$SACCT" 2>/dev/null
	corehour jobs -X --json -o all >"$BATS_TEST_TMPDIR/all.json"
	for field in elapsed psize cpu_eff user start; do
		case $field in
		user | start) order="sort_by(.$field)" ;;
		*) order="sort_by(-.$field)" ;;
		esac
		wanted=$(jq -r "(map(select(.$field != null)) | $order) + map(select(.$field == null)) | map(.jobstep) | join(\" \")" \
			"$BATS_TEST_TMPDIR/all.json")
		same "$(csv jobs jobid -X --sort $field)" "$wanted"
		same "$(csv jobs jobid -X --sort $field --top 3)" "$(cut -d' ' -f1-3 <<<"$wanted")"
	done
	same "$(csv jobs jobid -j 3,4,24 --sort JobID --reverse --top 2)" "24 24.batch 4 4.batch 4.0 4.1 4.2"
	same "$(csv jobs jobid -X --last 3 --sort jobid | xargs -n1)" "$(csv jobs jobid -X --last 3 | xargs -n1 | sort -n)"
	same "$(header --sort MaxRSS)" "$(header),MaxRSS"
	same "$(header --sort State)" "$(header)"
	fails 2 'there is no field "Foo"' jobs --sort Foo
	fails 2 "takes one field" jobs --sort user,elapsed
	fails 2 "need --sort" jobs --top 3
	fails 2 "from 1 up" jobs --sort user --top 0
}

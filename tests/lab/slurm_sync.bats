#!/usr/bin/env bats
# `corehour sync` on real Slurm.
# shellcheck disable=SC2016,SC2030,SC2031 # other shells and jq have their own $; each test has its own variables

load sync

setup_file() { LAB_CGROUP=no LAB_CONF=$'PrivateData=jobs\nScronParameters=enable\nMaxArraySize=50000\nMaxJobCount=50000' start_lab slurm-lab; }

submit() { as "$1" sbatch --parsable --output=/dev/null "${@:2}"; }
state_is() { [[ $(as root squeue --noheader --states=all --format=%T --jobs "$1" | sort -u) == "$2" ]]; }
database() { as root mariadb --defaults-file="$LAB/etc/my.cnf" slurm_acct_db -e "$1"; }
moved() { for column; do echo "$column = if($column BETWEEN 1 AND 4e9, $column - id_job % 7 * 50000, $column)"; done | paste -sd,; }

# Slurm 22.05 gives the later part of a resized job the start and the run time of the whole job.
sacct_runs() {
	as root env SLURM_BITSTR_LEN=0 sacct -aDnPX -S 2020-01-01 -E now -s CA,CD,F,NF,RQ,RS,TO -o JobID,ElapsedRaw,State,Submit,Start |
		awk -F'|' '{ print $1 "|" $2 - ($5 < $4 ? before[$1] : 0); before[$1] = $3 == "RESIZING" ? $2 : 0 }' | sort
}

stored_runs() { corehour jobs --json -X --fields JobID,ElapsedRaw | jq -r '.[] | join("|")' | sort; }
agrees_with_sacct() { corehour sync >/dev/null && same "$(stored_runs)" "$(sacct_runs)"; }
queue_is_empty() { [[ -z $(as root squeue --noheader) ]]; }

@test "the first sync finds finished jobs with their steps, whatever their names" {
	local row=$'\n99|99|root|root|0|0|root||batch|normal|0:0|1|1|1|9|8|0|1|999|1|||||||||||n1||x|||COMPLETED'
	local names=('a|b|c' $'one\n\n \ntwo\n' "x$row" $'unit\x1fseparator' "$(printf '\n.%.0s' {1..120})") name
	for name in "${names[@]}"; do
		submit alice --job-name="$name" --comment="$name" --wrap 'srun --job-name="$SLURM_JOB_NAME" sleep 1'
	done
	submit bob --cpus-per-task=2 --wrap 'sleep 1; exit 3'
	eventually syncs_to "1,COMPLETED 2,COMPLETED 3,COMPLETED 4,COMPLETED 5,COMPLETED 6,FAILED" JobID,State
	output=$(corehour jobs --json -X --fields JobName --user alice)
	holds "map(.[]) == $(jq -n '$ARGS.positional' --args "${names[@]}")"
	same "$(csv jobs JobID -j 2)" "2 2.batch 2.0"
	same "$(corehour cluster list --csv --noheader | cut -d, -f1-5)" lab,slurm,16,2,4
	same "$(corehour cluster list --partitions --csv --noheader --fields partition,node_cores | grep ^batch)" batch,8
}

@test "a running job counts up to the last pass, and a suspended one stands still" {
	local id before
	id=$(submit alice --job-name=$'long\n|one' --cpus-per-task=3 --gres=gpu:1 --partition=gpu --wrap "$(until_go long)")
	eventually syncs_to "$id,RUNNING,3,physics" JobID,State,AllocCPUS,Account -j "$id"
	sleep 2
	corehour sync
	before=$(csv report core_seconds --partition gpu)
	((before >= 6 && before % 3 == 0))
	sleep 1
	same "$(csv report jobs,core_seconds --partition gpu)" "0,$before"

	as root scontrol suspend "$id"
	eventually syncs_to SUSPENDED State -j "$id"
	before=$(csv report core_seconds --partition gpu)
	sleep 2
	corehour sync
	same "$(csv report core_seconds --partition gpu)" "$before"
	as root scontrol resume "$id"
	eventually syncs_to RUNNING State -j "$id"
	touch "$(home alice)/go.long"
	eventually syncs_to COMPLETED State -j "$id"
}

@test "waiting jobs are a snapshot, and one that is cancelled before it was eligible is a run with no usage" {
	local id array
	id=$(submit dave --hold --account=physics --cpus-per-task=4 --wrap true)
	array=$(submit carol --hold --array=1-199:2 --wrap true)
	syncs_to "$id,PENDING,physics,4" JobID,State,Account,AllocCPUS -j "$id"
	output=$(corehour sync --json)
	holds '.[0] | .waiting == 101 and .running == 0 and .lost == 0'
	as root scontrol update "JobId=$id" Account=chem
	syncs_to "$id,chem" JobID,Account -j "$id"
	as root scancel "$id" "$array"
	eventually syncs_to "CANCELLED,0 CANCELLED,0" State,ElapsedRaw -j "$id,$array"
}

@test "requeued, resized, heterogeneous and array jobs are each counted once" {
	local id wide array
	id=$(submit bob --wrap "$(until_go again)")
	wide=$(submit bob --nodes=2 --wrap "$(until_go again)")
	array=$(submit carol --array=1-3%1 --wrap "$(until_go array)")
	submit dave --cpus-per-task=1 : --cpus-per-task=2 --wrap 'sleep 1'
	eventually syncs_to "RUNNING RUNNING" State -j "$id,$wide"
	eventually syncs_to "${array}_1,RUNNING ${array}_[2-3%1],PENDING" JobID,State -j "$array"
	sleep 1
	as root scontrol requeue "$id"
	as bob scontrol update "JobId=$wide" NumNodes=1
	touch "$(home carol)/go.array"
	eventually syncs_to RESIZING,2 State,AllocCPUS -j "$wide"
	eventually state_is "$id" PENDING
	hurry "$id"
	eventually syncs_to "REQUEUED RUNNING" State -j "$id"
	sleep 1
	as bob scancel "$id" "$wide"
	eventually syncs_to "REQUEUED CANCELLED RESIZING CANCELLED" State -j "$id,$wide"
	eventually syncs_to "${array}_1,COMPLETED ${array}_2,COMPLETED ${array}_3,COMPLETED" JobID,State -j "$array"
	eventually queue_is_empty
	eventually agrees_with_sacct
}

@test "jobs that lack funds are held until there are some; others' holds and comments stay" {
	local id array by_hand by_hook
	store=$LAB/bank.db
	printf '[bank]\nhold_waiting = true\n' >>"$LAB/corehour.conf"
	queued() { as root squeue --noheader --sort=i '--Format=Reason: ,admin_comment:' --jobs "$1" | cut -c1-22 | paste -sd ' '; }
	corehour project add chem --member carol
	corehour bank deposit chem 0.01
	id=$(submit carol --begin=now+1hour --time=60 --wrap true)
	array=$(submit carol --begin=now+1hour --time=60 --array=1-19:2%2 --wrap true)
	by_hand=$(submit carol --hold --time=60 --wrap true)
	by_hook=$(submit carol --begin=now+1hour --time=60 --wrap true)
	as root scontrol update "JobId=$id" AdminComment=theirs
	as root scontrol update "JobId=$by_hook" Priority=0 'AdminComment=corehour: no funds'
	output=$(corehour sync --json)
	holds '.[0] | .held == 2 and .released == 0'
	same "$(queued "$id,$array")" "JobHeldAdmin corehour: JobHeldAdmin corehour:"
	run ! as carol scontrol release "$id"

	corehour bank deposit chem 100
	output=$(corehour sync --json)
	holds '.[0] | .held == 0 and .released == 3'
	same "$(as root squeue --noheader --sort=i --format=%Q --jobs "$id,$array,$by_hook" | grep -c '^[1-9]')" 3
	same "$(as root squeue --noheader --Format=admin_comment: --jobs "$id")" theirs
	same "$(as root squeue --noheader --format=%r --jobs "$by_hand")" JobHeldUser
	run ! grep corehour: <(as root squeue --Format=admin_comment:)
	as root scancel --user=carol
}

# no_funds: a store in which carol's project has next to nothing, and sync holds what it cannot pay for.
no_funds() {
	store=$LAB/bank$BATS_TEST_NUMBER.db
	printf '[bank]\nhold_waiting = true\n' >>"$LAB/corehour.conf"
	corehour project add chem --member carol
	corehour bank deposit chem 0.01
}

later() { submit carol --begin=now+1hour --time=60 --wrap true "$@"; }
changes() { corehour sync --since 1h --csv --noheader | cut -d, -f8,9; }

# holds_on ARRAY: for each task, - if it is free, c if it is held with corehour's mark, and x if it is held without.
holds_on() {
	as root squeue --noheader --array '--Format=ArrayTaskID: ,PriorityLong: ,admin_comment:' --jobs "$1" | sort -n |
		awk '{ printf "%s", $2 != 0 ? "-" : $3 == "corehour:" ? "c" : "x" }'
}

reason_of() { as carol corehour job "$1" --json | jq -r '.[0].reason'; }

@test "an array is held and released around the tasks that others hold, and each task has its own reason" {
	local id
	no_funds
	id=$(later --array=1-8%2)
	as root scontrol hold "${id}_3"
	as carol scontrol hold "${id}_5"
	as carol scontrol update "JobId=${id}_[7-8]" TimeLimit=30
	same "$(changes)" 3,0
	same "$(holds_on "$id")" ccxcxccc
	same "$(csv jobs JobID,Timelimit -j "$id" | tr -d '"' | tr ' ' '\n' | LC_ALL=C sort | paste -sd ' ')" \
		"${id}_3,3600 ${id}_5,3600 ${id}_7,1800 ${id}_8,1800 ${id}_[1-2,4,6%2],3600"
	[[ $(reason_of "${id}_4") == "corehour holds it: This job may cost 4.00 credits, but project chem has only 0.01"* ]]
	same "$(reason_of "${id}_3")" "an administrator holds it (JobHeldAdmin)"
	run corehour share why "${id}_7"
	says "but for the bank. This job may cost 0.50 credits"
	run corehour share why "${id}_3"
	says "JobHeldAdmin"

	# An administrator lets one go, and its owner holds it again under corehour's mark.
	as root scontrol release "${id}_8"
	as carol scontrol hold "${id}_8"
	corehour bank deposit chem 100
	same "$(changes)" 0,2
	same "$(holds_on "$id")" --x-x--c
	same "$(as root squeue --noheader --format=%r --jobs "${id}_8")" JobHeldUser
	as root scancel --user=carol
}

@test "a job that was released by hand loses corehour's mark once it runs, so that a later hold is not lifted" {
	local id
	id=$(submit carol --wrap "$(until_go marked)")
	eventually state_is "$id" RUNNING
	as root scontrol update "JobId=$id" 'AdminComment=corehour: no funds | theirs'
	same "$(changes)" 0,0
	same "$(as root squeue --noheader --Format=admin_comment: --jobs "$id")" theirs
	touch "$(home carol)/go.marked"
	eventually state_is "$id" COMPLETED
}

@test "a job that was released by hand loses the mark while it still waits without funds" {
	local id
	no_funds
	id=$(later)
	same "$(changes)" 1,0
	sed -i /hold_waiting/d "$LAB/corehour.conf"
	as root scontrol release "$id"
	same "$(changes)" 0,0
	as root scontrol hold "$id"
	corehour bank deposit chem 100
	same "$(changes)" 0,0
	same "$(holds_on "$id")" x
	as root scancel --user=carol
}

@test "no job's name changes the throttle of an array whose tasks are split" {
	local id arrays=()
	store=$LAB/throttles.db
	for _ in {1..9}; do arrays+=("$(later --array=1-4%2)"); done
	for id in "${arrays[@]}"; do as root scontrol hold "${id}_1"; done
	later --job-name=$'x\n'"JobId=$id ArrayJobId=$id ArrayTaskId=2-4%1 ArrayTaskThrottle=1 JobName=x"
	corehour sync --since 1h
	same "$(csv jobs JobID --state PENDING | grep -o '_\[2-4%2\]' | wc -l)" 9
	as root scancel --user=carol
}

@test "an array whose tasks are too many to list on a command line is held as one record" {
	local id
	no_funds
	id=$(later --array=0-49998:2)
	as root scontrol hold "${id}_100"
	same "$(changes)" 1,0
	same "$(holds_on "$id" | tr -s c)" cxc
	corehour bank deposit chem 30000
	same "$(changes)" 0,1
	same "$(holds_on "$id" | tr -s -)" -x-
	same "$(as root scontrol --oneliner show job "$id" | wc -l)" 2
	as root scancel --user=carol
}

@test "a scrontab job cannot be held, which neither fails the pass nor spares the other jobs" {
	local id
	as root sh -c 'command -v scrontab' || skip "Debian ships Slurm 22.05 without scrontab"
	no_funds
	printf '#SCRON --time=60\n0 0 1 1 * true\n' | as carol scrontab -
	id=$(later)
	run -0 corehour sync --since 1h
	says "could not be held: Slurm refuses: Cannot modify scrontab jobs"
	says "2 waiting, 1 held"
	same "$(holds_on "$id")" c
	run corehour share why "$((id - 1))"
	says "The bank would refuse job $((id - 1))."
	as carol scrontab -r
	as root scancel --user=carol
}

@test "a waiting job keeps its list of QOS" {
	local id
	as root sacctmgr -i add qos dear
	as root sacctmgr -i modify user carol set qos+=dear
	eventually later --qos=dear --test-only
	id=$(later --qos=normal,dear) || skip "this release takes no list"
	syncs_to '"normal,dear"' QOS -j "$id"
	as root scancel --user=carol
}

@test "the variables of Slurm's commands change neither the cluster nor the jobs that sync reads" {
	local id settings=(SLURM_CLUSTERS=other SQUEUE_USERS=bob SQUEUE_ARRAY=1 SACCT_FEDERATION=1 SLURM_JSON=1
		SLURM_BITSTR_LEN=5 SLURM_TIME_FORMAT=relative)
	with_settings() { as root env "${settings[@]}" corehour --db "$LAB/variables.db" --config "$LAB/corehour.conf" "$@"; }
	id=$(later --array=1,2,4,8,16,32)
	same "$(with_settings sync --since 1h --csv --noheader | cut -d, -f1,6)" lab,6
	same "$(store=$LAB/variables.db csv jobs JobID -X -j "1,$id")" "1 \"${id}_[1-2,4,8,16,32]\""
	with_settings sync --verify --since 1h
	with_settings share apply --dry-run
	# A user's own choice of cluster holds for all that `job` asks, sacct included.
	same "$(as alice env SLURM_CLUSTERS=lab SQUEUE_STATES=R corehour job 1 --json | jq -r '.[0].state')" COMPLETED
	same "$(as carol env SLURM_CLUSTERS=lab SLURM_BITSTR_LEN=5 corehour job --json | jq -r '.[0].job')" "${id}_[1-2,4,8,16,32]"
	as root scancel --user=carol
}

@test "a user from whom Slurm hides others' jobs cannot sync" {
	run -1 as dave corehour --db own.db sync --since 1d
	says "Slurm hides other users' jobs from dave"
	# Either of the two files can ask for it.
	sed -i /^PrivateData/d "$LAB/etc/slurm.conf"
	echo PrivateData=jobs >>"$LAB/etc/slurmdbd.conf"
	as root scontrol reconfigure
	as root sacctmgr reconfigure
	[[ -z $(as dave sacct --allusers --noheader --jobs 1) ]]
	run -1 as dave corehour --db own.db sync --since 1d
	says "Slurm hides other users' jobs from dave"
	as root sacctmgr -i modify user dave set AdminLevel=Operator
	as dave corehour --db own.db sync --since 1d
	same "$(as dave corehour --db own.db jobs --csv --noheader -X -o User -j 1)" alice
}

@test "a job that ends while slurmdbd is down is found afterwards" {
	local id
	as root kill "$(<"$LAB/state/slurmdbd.pid")"
	eventually as root sh -c '! pgrep -x slurmdbd'
	id=$(submit carol --wrap 'sleep 1')
	eventually state_is "$id" COMPLETED
	run -1 corehour sync
	says "sacct failed"
	as slurm setsid --fork slurmdbd -D </dev/null &>/dev/null
	WAIT_SECONDS=90 eventually syncs_to COMPLETED State -j "$id"
}

@test "report equals sreport, but for the time before a resize, which 22.05's sreport counts twice" {
	local start end twice
	start=$(date -u +%FT%H:00 -d "@$(as root env SLURM_TIME_FORMAT=%s sacct -nPX -j 1 -o Submit)")
	end=$(date -u +%FT%H:00 -d '1 hour')
	eventually agrees_with_sacct
	twice=$(as root sacct -aDnPX -S 2020-01-01 -u bob -o JobID,State,ElapsedRaw,AllocCPUS,Submit,Start |
		awk -F'|' '$2 == "RESIZING" { before[$1] = $3; next } $6 < $5 { sum += before[$1] * $4 } END { print sum + 0 }')
	sreport_agrees() {
		as root sacctmgr -i rollup "$start" "$end"
		same "$(csv report account,user,core_seconds --by account,user | tr ' ' '\n' | grep -v ',0$' | sort)" \
			"$(as root sreport -nP -t seconds cluster AccountUtilizationByUser "start=$start" "end=$end" \
				format=Account,Login,Used | grep -v '||' | tr '|' , |
				awk -F, -v OFS=, -v twice="$twice" '$2 == "bob" { $3 -= twice } 1' | sort)"
	}
	eventually sreport_agrees
	(($(csv report core_seconds) > 20))
}

@test "a back-fill that is killed again and again ends with no gap and nothing twice" {
	local kills=0
	# Spreads the history over the last few days, so that it takes several slices.
	database "UPDATE lab_step_table JOIN lab_job_table AS job USING (job_db_inx) SET $(moved lab_step_table.time_{start,end})"
	database "UPDATE lab_job_table SET $(moved time_{submit,eligible,start,end})"
	store=$LAB/whole.db
	corehour sync --since 5d
	same "$(stored_runs)" "$(sacct_runs)"
	corehour jobs --csv -o all >"$LAB/whole.csv"

	# Each attempt is killed one call of sacct later than the one before.
	install /dev/stdin "$LAB/tools/sacct" <<-'END'
		#!/bin/sh
		echo >>"$CALLS"
		[ "$(wc -l <"$CALLS")" -le "$ALLOWED" ] || kill -KILL $PPID
		exec /usr/bin/sacct "$@"
	END
	store=$LAB/killed.db
	until as root env CALLS="$LAB/calls.$kills" ALLOWED=$((kills + 1)) corehour --db "$store" sync --since 5d; do
		((++kills < 20))
	done
	rm "$LAB/tools/sacct"
	((kills >= 3))
	corehour jobs --csv -o all | diff - "$LAB/whole.csv"
	same "$(csv report jobs,core_seconds)" "$(store=$LAB/store.db csv report jobs,core_seconds)"
}

# hurries COMMAND...: has the command's status, or 9 if it asks sacct too often or for too much at once.
hurries() {
	local calls=$LAB/home/root/calls status=0 longest
	rm -f "$calls"
	install /dev/stdin "$LAB/tools/sacct" <<-'END'
		#!/bin/sh
		echo "$*" >>"$HOME/calls"
		exec /usr/bin/sacct "$@"
	END
	"$@" || status=$?
	rm "$LAB/tools/sacct"
	# The last three days have jobs, so no slice that reaches into them is longer than a day.
	longest=$(sed -n '/--jobs/d; s/.* --starttime=uts\(.*\) --endtime=uts/\1 /p' "$calls" |
		awk -v busy=$(($(date +%s) - 3 * 86400)) '$2 > busy && $2 - $1 > most { most = $2 - $1 } END { print most }')
	same "$longest $(($(wc -l <"$calls") < 70))" "86400 1" || return 9
	return "$status"
}

@test "a back-fill hurries through empty time, and misses no job that lies in it" {
	local column moves=()
	for column in time_{submit,eligible,start,end}; do moves+=("$column = $column - 200 * 86400"); done
	database "UPDATE lab_job_table SET $(IFS=, && echo "${moves[*]}") WHERE id_job = 6"
	store=$LAB/year.db
	hurries corehour sync --since 400d
	same "$(stored_runs)" "$(sacct_runs)"
}

@test "--verify hurries through empty time, and finds a run there that either side lacks" {
	store=$LAB/year.db
	database "UPDATE lab_job_table SET time_submit = time_submit - 100 * 86400, time_eligible = time_eligible - 100 * 86400,
		time_start = time_start - 100 * 86400, time_end = time_end - 100 * 86400 WHERE id_job = 6"
	run -1 --separate-stderr hurries corehour sync --verify --since 400d --csv --noheader
	same "$(cut -d, -f1,4- <<<"$output" | paste -sd ' ')" "6,run,missing,present 6,run,present,missing"
}

@test "a member whom a lead adds can submit, and one whom they remove cannot, once their jobs have ended" {
	local id address=unix:$LAB/members.socket
	store=$LAB/members.db
	serve() { as root setsid --fork corehour --db "$store" --config "$LAB/corehour.conf" serve --socket "$@" &>>"$LAB/log/members.out"; }
	lead() { as alice corehour --server "$address" project set physics "$@"; }
	may_submit() { as "$1" sbatch --test-only --wrap true "${@:2}"; }
	is_refused() { [[ $(may_submit "$@" 2>&1) == *"Invalid account"* ]]; }
	applied() { corehour project apply --csv --noheader --fields status,action,account,user | paste -sd ' '; }
	dump_and_import() { as root sacctmgr dump lab "file=$LAB/dump" && corehour project import "$LAB/dump"; }
	limits() { as root sacctmgr -nP show associations format=Account,User,Fairshare,MaxJobs,GrpJobs | grep '^physics|\(alice\)\?|'; }

	as root sacctmgr -i modify account physics set GrpJobs=70
	as root sacctmgr -i modify user where name=dave account=physics set MaxJobs=2 GrpTRESMins=cpu=90
	dump_and_import
	corehour project set physics --manager alice --default-for dave@lab
	corehour project add set --parent physics --member bob
	limits >"$LAB/limits"
	id=$(submit bob --account physics --wrap 'sleep 300')
	is_refused carol --account physics
	serve "${address#unix:}"
	eventually lead --member carol --remove-member bob
	same "$(applied)" "done,add account,set, done,add member,physics,carol done,add member,set,bob done,set default,physics,dave \
done,set default,set,bob waiting,remove member,physics,bob"
	eventually may_submit carol --account physics

	dump_and_import
	as bob scancel "$id"
	lead --remove-member dave
	serve "$LAB/second.socket" --project-apply-every 1s
	eventually grep -q "lab: done: remove member: dave in physics" "$LAB/log/members.out"
	eventually is_refused bob --account physics
	eventually is_refused dave --account physics
	may_submit dave
	lead --member dave
	eventually grep -q "drift: dave in physics: .* had limits .*: GrpTRESMins=cpu=90 MaxJobs=2$" "$LAB/log/members.out"
	is_refused dave --account physics
	limits | diff "$LAB/limits" -
	grep -q 'physics||60||70' "$LAB/limits"
}

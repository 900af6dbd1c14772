#!/usr/bin/env bats
# Types of GPU, shards and licences on real Slurm: the hooks, the prices and the reports against Slurm's own figures.
# alice has physics, which is rich. carol has chem, which is so poor that each refusal tells a job's quote.
# The site's store has Slurm's weights as its rates, and a second one charges Slurm's `billing`.
# SEED gives another mix of jobs, and ROUNDS a larger one.
# shellcheck disable=SC2016,SC2030,SC2031 # other shells and jq have their own $; each test has its own variables

load slurm
load ../support/hooks
load ../support/doctor

on_site() { as root "$@"; }
by_billing() { corehour --db "$SITE/store/billing.db" "$@"; }

setup_file() {
	((EUID == 0)) || return 0
	export SEED=${SEED:-16} ROUNDS=${ROUNDS:-1} RELEASE TZ=UTC
	export WAIT_SECONDS=$((120 * ROUNDS))
	LAB_RESOURCES=yes start_site_on_slurm
	RELEASE=$(as root sinfo --version | sed 's/.* //; s/\..*//')
	for store in corehour by_billing; do
		$store project add physics --member alice
		$store project add chem --member carol
		$store bank deposit physics 1000000000 --since 1d
		$store bank deposit chem 1 --since 1d
		$store sync --since 1h
	done
	corehour rate import "$LAB/etc/slurm.conf" --since 1d
	by_billing rate set --per-core-hour 0 --per-hour billing=1 --since 1d
	use_slurm_hooks
	write_job_script
}

teardown_file() { stop_lab && rm -rf "${SITE:-}"; }
setup() { need_lab; }

write_job_script() {
	install /dev/stdin "$LAB/tools/job" <<-'END'
		#!/bin/sh
		sleep 1
		case $SLURM_JOB_NAME in
		steps.*) srun --gres=gpu:h100:1 true && srun --gres=none true && srun true ;;
		requeued.*) [ -n "$SLURM_RESTART_COUNT" ] || { scontrol requeue "$SLURM_JOB_ID" && sleep 100; } ;;
		esac
	END
}

same() { diff <(echo "$1") <(echo "$2") >&2; }
mix() { "$BATS_TEST_DIRNAME/resource_mix.py" "$@"; }

# quotes: reads jobs' names and options, and prints NAME|CREDITS from the hook's refusal of each for an hour.
quotes() {
	as carol bash -c 'while read -r name options; do
		echo "$name|$(sbatch --test-only --account=chem --time=60 $options --wrap true 2>&1 </dev/null |
			sed -n "s/,//g; s/.* may cost \([0-9.]*\) .*/\1/p")"; done'
}

hurry_requeued() {
	local id
	for id in $(as root squeue --noheader --states=PENDING --format='%i %r' | awk '$2 == "BeginTime" { print $1 }'); do
		[[ -e $LAB/hurried.$id ]] || { hurry "$id" && touch "$LAB/hurried.$id"; }
	done
}

# all_have_ended IDS RUNS: in slurmdbd, which may hear of an array's last tasks well after they have left the queue.
all_have_ended() {
	hurry_requeued
	[[ $(as root sacct -anPXD -j "$1" -o State | grep -c 'COMPLETED\|REQUEUED') == "$2" ]]
}

# run_mix SEED: quotes and runs the jobs, and compares every figure with Slurm's.
run_mix() {
	local folder=$BATS_TEST_TMPDIR ids job start
	mix jobs "$1" "$ROUNDS" "$RELEASE" >"$folder/mix"
	restart_server "corehour/db=$SITE/store/billing.db"
	quotes <"$folder/mix" >"$folder/billing-quotes"
	restart_server
	quotes <"$folder/mix" >"$folder/quotes"
	ids=$(as alice bash -ec 'while read -r name options; do
		sbatch --parsable --job-name="$name" --account=physics --time=60 --output=/dev/null $options job </dev/null
		done' <"$folder/mix")
	ids=${ids//$'\n'/,}
	eventually all_have_ended "$ids" "$(awk '{ runs += /^array/ ? 3 : /^requeued/ ? 2 : 1 } END { print runs }' "$folder/mix")"
	as root sacct -anPXD --noconvert -j "$ids" -o JobID,JobName,Partition,Start,ElapsedRaw,AllocTRES >"$folder/sacct"
	# No sync has run, so the holds are the prolog's. A repeat of one changes nothing, and gives its amount.
	while IFS='|' read -r job _ _ start _; do
		echo "$job|$start|$("$COREHOUR" --config "$SITE/corehour.conf" bank hold --job "$job" --start "${start}Z" \
			--user alice --csv --noheader --fields amount 2>/dev/null)"
	done <"$folder/sacct" >"$folder/holds"
	corehour sync
	by_billing sync
	corehour jobs -X -j "$ids" --json -o JobID,Start,AllocTRES,cost >"$folder/jobs"
	by_billing jobs -X -j "$ids" --json -o JobID,Start,cost >"$folder/billing-jobs"
	corehour bank statement physics --by job --json | jq 'map(select(.job))' >"$folder/statement"
	mix check "$folder" "$LAB/etc/slurm.conf"
	figure_is held physics 0
	corehour bank check
}

@test "sync has learnt the configured capacity of the cluster and of each partition" {
	local fields=cores,nodes,gpus,gpu_types,node_cores
	same "$(rows "$fields" cluster list)" '72,3,16,"1g.10gb=4,a100=8,h100=4",32'
	same "$(rows "partition,$fields" cluster list --partitions)" \
		'batch,72,3,16,"1g.10gb=4,a100=8,h100=4",32 gpu,56,2,12,"a100=8,h100=4",32 small,40,2,8,"1g.10gb=4,a100=4",24'
	output=$(rows resources cluster list)
	for resource in gres/mps=400 gres/shard=16 license/matlab=20; do says $resource; done
}

@test "under summed weights, the quote, the hold and the charge of each job are Slurm's billing" {
	run_mix "$SEED"
}

@test "under MAX_TRES they are too" {
	echo PriorityFlags=MAX_TRES >>"$LAB/etc/slurm.conf"
	# A new time on the script has Slurm load the hook again, which then reads that setting at once.
	touch "$LAB/etc/job_submit.lua"
	as root scontrol reconfigure
	eventually as root sh -c 'scontrol show config | grep -q "^PriorityFlags.*MAX_TRES"'
	corehour rate import "$LAB/etc/slurm.conf"
	run_mix $((SEED + 1))
}

# Slurm sums its usage by whole hours. So the runs are moved back to FIRST, and drawn out over three hours.
move_runs_to() {
	local moved="$1 + (@ - @first) * @stretch"
	as root mariadb --defaults-file="$LAB/etc/my.cnf" slurm_acct_db -e "
		SELECT MIN(time_start), 10800 DIV (MAX(time_end) - MIN(time_start)) INTO @first, @stretch FROM lab_job_table;
		UPDATE lab_job_table SET time_submit = time_submit + $1 - 3000 - @first, time_eligible = $1,
			time_start = ${moved/@/time_start}, time_end = ${moved/@/time_end};
		UPDATE lab_step_table SET time_start = ${moved/@/time_start}, time_end = ${moved/@/time_end};
		UPDATE lab_event_table SET time_start = time_start - 86400, time_end = IF(time_end, time_end - 86400, 0)"
}

# These two print NAME,SECONDS for each resource that was held between two times.
slurm_seconds() {
	as root sreport -nP -t seconds --tres="$TRACKED" cluster AccountUtilizationByUser accounts=physics users=alice \
		start="$1" end="$2" format=Login,TresName,Used | awk -F'|' '$1 && $3 { print $2 "," $3 }' | sort
}

our_seconds() {
	local report=(corehour --db "$SITE/store/moved.db" report --since "$1" --until "$2" --json)
	{
		"${report[@]}" --by gpu_type --fields gpu_type,gpu_hours |
			jq -r '.[] | select(.gpu_hours > 0) | "gres/gpu:\(.gpu_type),\(.gpu_hours * 3600 | round)"'
		"${report[@]}" --fields gpu_hours | jq -r '.[] | select(.gpu_hours > 0) | "gres/gpu,\(.gpu_hours * 3600 | round)"'
		"${report[@]}" --by resource --fields resource,resource_hours |
			jq -r '.[] | select(.resource_hours > 0 and (.resource | test("^(mem|node|gres/gpu)") | not)) |
				"\(.resource),\(.resource_hours * 3600 | round)"'
	} | sort
}

@test "hours by type and by resource equal sreport's, in all and in each hour" {
	local first=$((EPOCHSECONDS / 3600 * 3600 - 5 * 3600)) hours
	TRACKED=cpu,billing,$(sed -n 's/^AccountingStorageTRES=//p' "$LAB/etc/slurm.conf")
	mapfile -t hours < <(seq "$first" 3600 $((first + 4 * 3600)) | sed 's/^/@/' | date -u -f - +%FT%T)
	move_runs_to $((first + 600))
	as root sacctmgr -i rollup "${hours[0]}" "${hours[4]}"
	corehour --db "$SITE/store/moved.db" sync --since 7h
	eventually as root sh -c 'sreport -nP cluster AccountUtilizationByUser start="$0" end="$1" | grep -q alice' "${hours[0]}" "${hours[4]}"
	output=$(slurm_seconds "${hours[0]}" "${hours[4]}")
	same "$(cut -d, -f1 <<<"$output" | sort)" "$(tr , '\n' <<<"$TRACKED" | sort)"
	same "$(our_seconds "${hours[0]}" "${hours[4]}")" "$output"
	for hour in 0 1 2; do
		same "$(our_seconds "${hours[@]:hour:2}")" "$(slurm_seconds "${hours[@]:hour:2}")"
	done
}

@test "each month's invoice is the sum of sacct's rows at the same prices" {
	local folder=$BATS_TEST_TMPDIR this_month months month
	this_month=$(date +%Y-%m-01)
	months=("$(date -d "$this_month -2 months" +%Y-%m)" "$(date -d "$this_month -1 month" +%Y-%m)")
	printf '[corehour]\ntz = UTC\n[bank]\ncredit_value = 0.37\n' >"$folder/conf"
	billing() { as root "$COREHOUR" --config "$folder/conf" --db "$SITE/store/invoiced.db" "$@"; }
	# The runs are put across the turn from one month to the next.
	move_runs_to $(($(date -d "${months[1]}-01" +%s) - 7200))
	billing project add physics
	billing bank postpaid physics --since "${months[0]}"
	billing rate set --since "${months[0]}" --per-core-hour 1.5 --per-gib-hour 0.25 --per-gpu-hour 4 \
		--per-hour gres/gpu:h100=9,gres/shard=0.5,license/matlab=2
	billing sync --since "${months[0]}-28"
	output=$(billing bank close last --csv)
	says "unsynced,lab,,,\"it is synced only from ${months[0]}-28T00:00:00;"
	as root sacct -anPXD --noconvert -A physics -S "${months[0]}-01" -o End,ElapsedRaw,AllocTRES >"$folder/sacct"
	for month in "${months[@]}"; do
		billing invoice "$month" --csv >"$folder/invoice"
		"$BATS_TEST_DIRNAME/invoice_sums.py" "$month" "$folder/sacct" "$folder/invoice" | sed 's/^/# /' >&3
		((PIPESTATUS[0] == 0))
	done
}

sbatch() { run as "$1" sbatch --parsable --output=/dev/null --wrap 'sleep 300' "${@:2}"; }
admitted() { ((status == 0)) && id=${lines[-1]}; }
shown_as() { [[ $(as root squeue --noheader --jobs "$1" --Format "$2:") =~ ^$3$ ]]; }
is_held() { [[ $(figure held physics) != 0 ]]; }

@test "a change of GPUs or licences by scontrol update is priced" {
	local log=$LAB/log/slurmctld.log
	corehour rate set --cluster lab --partition small --per-core-hour 0 --combine sum --per-gpu-hour 0 \
		--per-hour gres/gpu:1g.10gb=0.1 --per-hour gres/gpu:a100=7 --per-hour license/matlab=50
	sbatch carol --account chem --partition small --time 60 --hold --ntasks 3 --gpus-per-task 1g.10gb:1 && admitted
	run ! as carol scontrol update JobId="$id" Licenses=matlab:2
	grep -q "change to job $id: This job may cost 100.30 " "$log"
	sbatch carol --account chem --partition small --time 60 --hold --nodes 2 --gres gpu:1g.10gb:1 && admitted
	run ! as carol scontrol update JobId="$id" Gres=gpu:a100:2
	# Slurm 22.05 would give the job its two slices as well.
	grep -q "change to job $id: This job may cost 28.$((RELEASE < 23 ? 2 : 0))0 " "$log"
	as carol scontrol update JobId="$id" Gres=gpu:1g.10gb:2
	as carol scontrol update JobId="$id" Gres=gpu:1g.10gb:1
	run ! as carol scontrol update JobId="$id" TimeLimit=59 Licenses=matlab
	grep -q "change to job $id: This job may cost 49.36 " "$log"
	as root scancel --user carol
}

@test "a limit on one type of GPU stops the job that would pass it, and no other" {
	local waiting
	corehour limit set --project physics --max-running-gpus h100=3
	sbatch alice --account physics --licenses "$(seq -s, -f 'l%g' 100)" && refused "at most 60"
	sbatch alice --account physics --gpus h100:4 && refused h100
	sbatch alice --account physics --gpus h100:2 --hold && admitted
	waiting=$id
	sbatch alice --account physics --gpus h100:2 && admitted
	eventually is_held
	sbatch alice --account physics --gpus h100:2 && refused h100
	as alice scontrol release "$waiting"
	eventually shown_as "$waiting" admin_comment 'corehour: .*h100.*'
	eventually shown_as "$waiting" State PENDING
	sbatch alice --account physics --gres gpu:h100:1,gpu:a100:3 && admitted
	eventually as root sh -c 'sacct -nP -j "$0.batch" | grep -q RUNNING' "$id"
	shown_as "$id" admin_comment '\(null\)'
	as root scancel --user alice
}

@test "doctor names a resource that has a price and that Slurm does not track" {
	run --separate-stderr corehour doctor --json
	leaves_out accounting
	corehour rate set --cluster lab --partition batch --per-hour license/stata=2,gres/scratch=1,license/elsewhere=3
	run --separate-stderr corehour doctor --json
	finds accounting warning "never charged" "add gres/scratch,license/stata to AccountingStorageTRES"
	corehour rate set --cluster lab --partition batch --per-hour gres/scratch=none
	run --separate-stderr corehour doctor --json
	finds accounting warning "add license/stata to"
}

#!/usr/bin/env bats
# The Slurm hooks and the bank on real Slurm. A credit is a core-second.
# alice and bob have physics, which is rich; carol and dave have chem, which is poor.
# shellcheck disable=SC2016 # the job's shell expands its own variables

load slurm
load ../support/hooks

on_site() { as root "$@"; }

setup_file() {
	((EUID == 0)) || return 0
	start_site_on_slurm
	corehour rate set --per-core-hour 3600 --per-gpu-hour 36000 --since 1d
	corehour project add physics --member alice --member bob --member dave
	corehour project add chem --member carol --member dave
	corehour bank deposit physics 1000000 --since 1d
	corehour bank deposit chem 600 --since 1d
	use_slurm_hooks
}

teardown_file() { stop_lab && rm -rf "${SITE:-}"; }
setup() { need_lab; }

teardown() {
	((EUID == 0)) || return 0
	as root scancel --partition batch
	restart_server
}

sbatch() { run as "$1" sbatch --parsable --wrap true "${@:2}"; }
admitted() { ((status == 0)) && id=${lines[-1]} && [[ -n $(shown "$id" JobID) ]]; }
shown() { as root squeue --noheader --states=all --jobs "$1" --Format "$2:"; }
shown_as() { [[ $(shown "$1" "$2") =~ ^$3$ ]]; }
queue_is_empty() { [[ -z $(as root squeue --noheader) ]]; }

# Slurm keeps a requeued job back for two minutes. Within a second of its end, the node would refuse it.
hurry() { as root scontrol update JobId="$1" StartTime=now+2; }

# The core-seconds of all the account's runs, by Slurm's own books.
used_by() { as root sacct -nPXD --allusers --starttime 2020-01-01 --accounts "$1" -o CPUTimeRAW | awk '{ sum += $1 } END { print sum }'; }

hook_is_resting() { sbatch alice --account physics && grep -q "not asked, after" "$LAB/log/slurmctld.log"; }

# books_agree ACCOUNT [FREE_CORE_SECONDS]
books_agree() { corehour sync && figure_is spent "$1" $(($(used_by "$1") - ${2:-0})) && figure_is held "$1" 0; }

@test "sbatch and srun are refused with no project, another's, or too little credit" {
	sbatch alice && refused physics
	sbatch alice --account chem && refused "not a member"
	sbatch alice --account '100%s &user=carol' && refused '100%s &user=carol'
	sbatch carol --account chem --nodes 2 --ntasks-per-node 3 --time 2 && refused credits
	sbatch carol --account chem --ntasks 2 && refused credits # the partition's default of ten minutes
	sbatch carol --account chem --gres gpu:fake:1 --time 1 && refused "660"
	sbatch carol --account chem --array 1-9:2,20%1 --time 2 && refused "720"
	run as carol srun --account chem --time 11 true && refused credits
	queue_is_empty
	sbatch carol --account chem --cpus-per-task 5 --time 2 --hold && admitted
}

@test "a move or a growth by scontrol update is refused, and other changes are not" {
	sbatch dave --account physics --cpus-per-task 2 --time 6 --hold && admitted
	run ! as dave scontrol update JobId="$id" Account=chem
	says "violates accounting"
	shown_as "$id" Account physics
	grep -q "corehour: .*chem.*credits" "$LAB/log/slurmctld.log"
	as dave scontrol update JobId="$id" Account=chem TimeLimit=5
	run ! as dave scontrol update JobId="$id" NumCPUs=4
	as dave scontrol update JobId="$id" Name=other
	shown_as "$id" Account chem
}

@test "a job with no account runs under the project that it was judged by" {
	restart_server bank/require_project=false
	sbatch dave --time 11 && refused credits # Slurm's default for him is chem
	corehour project set physics --default-for dave
	sbatch dave --time 11 --hold && admitted
	shown_as "$id" Account physics
}

@test "the wckey names the project where the site says so" {
	restart_server corehour/project_from=wckey
	sbatch alice --account physics --wckey chem && refused "not a member"
	sbatch alice --wckey physics --hold && admitted
}

@test "a project named like the user's group takes their jobs" {
	as root sacctmgr -i add account bob
	as root sacctmgr -i add user bob Account=bob
	corehour project add bob
	eventually as bob sbatch --test-only --wrap true
	sbatch bob --hold && admitted
	shown_as "$id" Account bob
}

@test "jobs are held while they run, then charged what sacct says: plain, cancelled, requeued and array" {
	local wait='until test -e go; do sleep 0.2; done' plain cancelled requeued array
	plain=$(submit --account physics --cpus-per-task 3 --time 10 --wrap "$wait")
	cancelled=$(submit --account physics --cpus-per-task 2 --time 5 --wrap "$wait")
	requeued=$(submit --account physics --time 4 --wrap "echo >>runs; $wait")
	array=$(submit --account physics --array 1-3 --time 7 --wrap "$wait")
	as alice scancel "$(submit --account physics --hold --wrap true)"
	eventually figure_is held physics $((60 * (3 * 10 + 2 * 5 + 4 + 3 * 7)))
	corehour sync
	figure_is held physics $((60 * (3 * 10 + 2 * 5 + 4 + 3 * 7)))
	figure_is spent physics 0
	eventually has_lines 1 "$(home alice)/runs"
	sleep 2
	as alice scancel "$cancelled" "${array}_2"
	as alice scontrol requeue "$requeued"
	eventually state_is "$requeued" PENDING
	hurry "$requeued"
	eventually has_lines 2 "$(home alice)/runs"
	sleep 1
	as alice touch go
	eventually queue_is_empty
	eventually accounted_as "$plain,$requeued" "COMPLETED|0:0|0:0"
	eventually books_agree physics
	(($(used_by physics) >= 20))
	corehour bank check
}

@test "a batch job that lacks funds at its turn waits, and runs once they come" {
	local first second refused
	restart_server bank/hold_waiting=true
	first=$(as carol sbatch --parsable --account chem --time 8 --hold --wrap 'sleep 400')
	second=$(as carol sbatch --parsable --account chem --time 8 --hold --no-requeue --wrap 'echo >ran')
	as carol scontrol release "$first"
	eventually figure_is held chem 480
	as root scontrol update JobId="$second" AdminComment='a|b'
	as carol scontrol release "$second"
	eventually shown_as "$second" Reason '.*held.*'
	shown_as "$second" admin_comment 'corehour: .*credits.* [|] a[|]b'
	corehour sync
	shown_as "$second" PriorityLong 0
	[[ ! -e $(home carol)/ran ]]
	corehour bank deposit chem 1000
	eventually state_is "$second" PENDING
	corehour sync
	shown_as "$second" admin_comment 'a[|]b'
	hurry "$second"
	eventually has_lines 1 "$(home carol)/ran"
	as carol scancel "$first"
	eventually queue_is_empty
	# Slurm counts the time that the prolog took to refuse the first attempt, which is free.
	refused=$(as root sacct -nPXD --jobs "$second" -o State,CPUTimeRAW | sed -n 's/^REQUEUED|//p')
	[[ $refused =~ ^[0-9]+$ ]]
	eventually books_agree chem "$refused"
	corehour bank check
}

@test "an interactive job that was admitted is not stopped at its start" {
	as root scontrol update PartitionName=gpu State=DOWN
	as carol srun --account chem --partition gpu --time 8 --job-name late touch late &
	eventually bash -c "'$LAB_SCRIPT' run '$LAB' root squeue --noheader --name late | grep -q PD"
	corehour bank hold --job 9999 --user carol --project chem --cores 1 --time "0:$(($(figure available chem) / 60)):00"
	as root scontrol update PartitionName=gpu State=UP
	wait $!
	[[ -e $(home carol)/late ]]
}

@test "the submit hook asks a server elsewhere with its cluster's token" {
	corehour token create --cluster lab | install -o slurm -m 600 /dev/stdin "$SITE/token"
	configure server/listen=127.0.0.1:8470
	stop_server
	start_server
	configure corehour/server=http://127.0.0.1:8470 "corehour/token_file=$SITE/token" hooks/on_failure=refuse
	run as alice sbatch --hold --account=chem --wrap true
	[[ $status != 0 && $output == *"member"* ]]
	as alice sbatch --hold --account=physics --wrap true
	configure
}

@test "warn-only admits, and tells the user" {
	restart_server bank/warn_only=true
	sbatch alice --hold && admitted
	says "corehour: "
	says physics
}

@test "with the server gone or hung, jobs run unless the site chose refusal, and the books catch up" {
	stop_server
	configure hooks/on_failure=refuse
	sbatch alice --account physics && refused "Try again"
	restart_server
	configure hooks/timeout_ms=80 hooks/on_failure=refuse
	signal_server STOP
	sbatch alice --account physics && refused "Try again"
	eventually hook_is_resting
	configure hooks/timeout_ms=80
	hung=$(submit --account physics --wait --wrap 'sleep 1')
	stop_server
	gone=$(submit --account physics --wait --wrap 'sleep 1')
	restart_server
	eventually accounted_as "$hung,$gone" "COMPLETED|0:0|0:0"
	eventually books_agree physics
}

#!/usr/bin/env bats
# The Slurm hooks and the bank on real Slurm. A credit is a core-second.
# alice and bob have physics, which is rich; carol and dave have chem, which is poor.
# shellcheck disable=SC2016 # the job's shell expands its own variables

load slurm
load ../support/hooks

on_site() { as root "$@"; }

setup_file() {
	((EUID == 0)) || return 0
	LAB_CONF=$'ScronParameters=enable\nPartitionName=cron Nodes=ALL State=DOWN' start_site_on_slurm
	corehour rate set --per-core-hour 3600 --per-gpu-hour 36000 --since 1d
	corehour project add physics --member alice --member bob --member dave
	corehour project add chem --member carol --member dave
	corehour bank deposit physics 1000000 --since 1d
	corehour bank deposit chem 600 --since 1d
	use_slurm_hooks
	slurm_is_old || add_scrontab
}

# bob gets a job for each minute in each of two projects. They become due while the other tests run, and the last test
# opens their partition.
add_scrontab() {
	local project
	as root sacctmgr -i add account funded,drained
	as root sacctmgr -i add user bob Account=funded,drained
	for project in funded drained; do
		corehour project add $project --member bob
		corehour bank deposit $project 600 --since 1d
		printf '#SCRON --account=%s --partition=cron --time=1\n* * * * * echo >>%s; sleep 1\n' $project $project >>"$(home bob)/tab"
	done
	chown --reference "$(home bob)" "$(home bob)/tab"
	eventually as bob sbatch --test-only --account drained --time 1 --wrap true
	as bob scrontab tab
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
queue_is_empty() { [[ -z $(as root squeue --noheader --partition batch,gpu) ]]; }
slurm_is_old() { [[ $(as root sinfo --version) == *" 22.05"* ]]; }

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
	if slurm_is_old; then says "violates accounting"; else refused credits; fi
	shown_as "$id" Account physics
	grep -q "corehour: .*chem.*credits" "$LAB/log/slurmctld.log"
	as dave scontrol update JobId="$id" Account=chem TimeLimit=5
	run ! as dave scontrol update JobId="$id" NumCPUs=4
	as dave scontrol update JobId="$id" Name=other
	shown_as "$id" Account chem
}

@test "a job that lists several QOS is priced at the dearest until Slurm has chosen" {
	if slurm_is_old; then skip "Slurm 22.05 takes one QOS"; fi
	as root sacctmgr -i add qos first Priority=9
	as root sacctmgr -i add qos dear
	as root sacctmgr -i add account lists
	as root sacctmgr -i add user alice Account=lists QOS=first,dear
	corehour project add lists --member alice
	corehour bank deposit lists 600
	corehour rate set --qos first --factor 2
	corehour rate set --qos dear --factor 5
	restart_server bank/hold_waiting=true
	eventually as alice sbatch --test-only --account lists --qos first,dear --time 1 --wrap true
	sbatch alice --account lists --qos first,dear --time 3 && refused "cost 900"
	sbatch alice --account lists --qos first,dear --time 2 --begin now+1hour --wrap 'sleep 100' && admitted
	corehour sync
	run as alice scontrol update JobId="$id" NumCPUs=2 && refused "cost 1,200"
	run as alice scontrol update JobId="$id" NumCPUs=3 QOS=dear,first && refused "cost 1,800"
	corehour bank withdraw lists 1
	corehour sync
	shown_as "$id" admin_comment 'corehour: .*cost 600.*'
	corehour bank deposit lists 1
	corehour sync
	as alice scontrol update JobId="$id" StartTime=now
	eventually figure_is held lists 240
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
	shown_as "$second" Requeue 0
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

@test "the prolog prices what Slurm gave, and makes an array's task and a heterogeneous job wait too" {
	local array parts
	as root sacctmgr -i add account grant
	as root sacctmgr -i add user alice Account=grant
	corehour project add grant --member alice
	corehour bank deposit grant 1500
	restart_server corehour/project_from=wckey
	eventually as alice sbatch --test-only --account grant --wckey grant --time 1 --wrap true
	local job=(--account grant --wckey grant --time 1 --hold)
	array=$(submit "${job[@]}" --array 1-2 --gres gpu:fake:1 --cpus-per-task 2 --wrap 'sleep 100')
	parts=$(submit "${job[@]}" : "${job[@]}" --wrap 'echo >parts')
	corehour bank withdraw grant 780
	as alice scontrol release "${array}_1"
	eventually figure_is held grant 720
	as alice scontrol release "${array}_2,$parts"
	eventually shown_as "${array}_2" Reason '.*[hH]eld.*'
	shown_as "${array}_2" admin_comment 'corehour: .*cost 720.*'
	state_is "${array}_1" RUNNING
	eventually shown_as "$parts+0" Reason '.*requeued.*|JobHeldAdmin'
	shown_as "$parts+0" admin_comment 'corehour: .*cost 60.*'
	[[ ! -e $(home alice)/parts ]]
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

@test "a capped member is refused with the figures: at submission, under the parent, and at the start" {
	local first second late figures="alice in project pupils may spend 200.00 credits a year, and has 80.00 left until"
	as root sacctmgr -i add account school,pupils
	as root sacctmgr -i add user alice Account=school,pupils
	corehour project add school --member alice
	corehour project add pupils --parent school --member alice
	corehour bank deposit school 100000
	corehour limit set --project pupils --user alice --max-credits 200 --per year
	eventually as alice sbatch --test-only --account pupils --time 1 --wrap true
	first=$(submit --account pupils --time 2 --hold --wrap 'sleep 100')
	second=$(submit --account school --time 2 --hold --wrap 'touch over-cap')
	as alice srun --account pupils --time 2 --hold --job-name over-cap touch over-cap >"$BATS_TEST_TMPDIR/srun" 2>&1 3>&- &
	eventually bash -c "'$LAB_SCRIPT' run '$LAB' root squeue --noheader --name over-cap | grep -q PD"
	late=$(as root squeue --noheader --name over-cap --format %i)
	as alice scontrol release "$first"
	eventually figure_is held school 120
	sbatch alice --account pupils --time 2 && refused "$figures"
	says "cost 120.00"
	says "(0.00 spent, 120.00 held)"
	sbatch alice --account school --time 2 && refused "also holds in school"
	sbatch alice --account pupils --time 1 --array 1-2 && refused "$figures"
	sbatch alice --account pupils --time 1 --hold && admitted
	as alice scontrol release "$second,$late"
	eventually shown_as "$second" Reason '.*[hH]eld.*'
	shown_as "$second" admin_comment "corehour: .*$figures.*"
	eventually state_is "$late" CANCELLED
	wait $! || true
	grep "$figures" "$BATS_TEST_TMPDIR/srun"
	[[ ! -e $(home alice)/over-cap ]]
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

@test "a server on a new store neither refuses, holds nor releases jobs, and says so" {
	local held waiting
	restart_server bank/hold_waiting=true
	held=$(submit --account physics --begin now+1hour --wrap true)
	as root scontrol update JobId="$held" Priority=0 'AdminComment=corehour: no funds'
	restart_server "corehour/db=$SITE/store/new" bank/hold_waiting=true hooks/on_failure=refuse
	sbatch alice --account physics --begin now+1hour && admitted
	says "wrong store"
	waiting=$id
	corehour sync --since 1h
	run -0 corehour sync
	says "has no projects"
	shown_as "$waiting" PriorityLong '[1-9].*'
	shown_as "$held" PriorityLong 0
	as carol timeout 60 sbatch --wait --wrap true
}

# Slurm loads the script again, and so the module, when its date has moved on.
reload_hook() { touch --reference "$LAB/etc/job_submit.lua" --date '+1 second' "$LAB/etc/job_submit.lua"; }

# submit_hook_follows_on_failure CAUSE
submit_hook_follows_on_failure() {
	reload_hook
	configure hooks/on_failure=refuse
	sbatch alice --account physics && refused "$1"
	configure
	sbatch alice --account physics --hold && admitted
	says "$1"
	grep -q "error: .*corehour: .*$1" "$LAB/log/slurmctld.log"
}

@test "with LuaSocket or files missing, jobs are admitted unless the site chose refusal, and a repair needs no restart" {
	cp -a "$HOOKS" "$SITE/sound"
	sed -i 's/require, "socket/require, "missing/' "$HOOKS/client.lua"
	submit_hook_follows_on_failure "LuaSocket is not installed"
	rm "$HOOKS/client.lua"
	submit_hook_follows_on_failure "client.lua"
	rm "$HOOKS/slurm_submit.lua"
	submit_hook_follows_on_failure "slurm_submit.lua"
	cp -a "$SITE"/sound/* "$HOOKS"
	sbatch alice --account chem && refused "not a member"
}

@test "with the prolog's program broken, jobs run unless the site chose refusal" {
	local waiting
	waiting=$(submit --account physics --hold --no-requeue --wrap 'echo >too-soon')
	configure bank/mistyped=true
	as alice timeout 60 srun --account physics true
	configure bank/mistyped=true hooks/on_failure=refuse
	as alice scontrol release "$waiting"
	eventually shown_as "$waiting" RestartCnt 1
	eventually shown_as "$waiting" Requeue 0
	eventually state_is "$waiting" PENDING
	[[ ! -e $(home alice)/too-soon ]]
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

@test "a scrontab job does not run without funds, and is left for Slurm to try again" {
	if slurm_is_old; then skip "Debian ships Slurm 22.05 without scrontab"; fi
	local drained
	restart_server bank/hold_waiting=true
	corehour bank withdraw drained 600
	drained=$(as root squeue --noheader --account drained --format %i)
	as root scontrol update PartitionName=cron State=UP
	eventually shown_as "$drained" RestartCnt 1
	eventually has_lines 1 "$(home bob)/funded"
	as root scontrol update PartitionName=cron State=DOWN
	eventually books_agree funded
	(($(used_by funded) > 0))
	eventually state_is "$drained" PENDING
	shown_as "$drained" PriorityLong '[1-9].*'
	[[ ! -e $(home bob)/drained ]]
	figure_is spent drained 0
	run corehour job "$drained"
	says "project drained has only 0.00"
	corehour bank check
}

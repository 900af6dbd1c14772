#!/usr/bin/env bats
# The hooks for schedulers that the labs lack, each called as its scheduler would, with the real server.
# A credit is a core-second here, so 3,600 pay for exactly one core-hour.
# shellcheck disable=SC2030,SC2031,SC2154 # bats sets status, output and stderr

load ../support/watching
load ../support/hooks

on_site() { "$@"; }

setup() {
	# Not under bats's folder, which may be too deep for a socket's path.
	make_site "$(mktemp -d /tmp/corehour-hooks.XXXXXX)"
	export COREHOUR_CONFIG=$SITE/corehour.conf PATH=$SITE/bin:$PATH
	me=$(id -un)
	start_server
	corehour rate set --per-core-hour 3600 --per-gpu-hour 36000
	corehour project add physics --member "$me" --member alice
	corehour project add chem --member carol
	corehour bank deposit physics 3600
}

teardown() { stop_server && rm -r "$SITE"; }

pbs() { run "$BATS_TEST_DIRNAME/../helpers/openpbs-event" "$HOOKS/openpbs_hook.py" "$@"; }
torque() { run "$HOOKS/torque-filter" "${@:2}" <<<"$1"; }
jsv() { run converse "$@"; }

# converse COMMAND...: as qmaster does, it waits for a verdict after each BEGIN of its own.
converse() {
	local command line
	coproc "$HOOKS/gridengine-jsv" 3>&-
	for command in "$@"; do
		printf '%s\n' "$command" >&"${COPROC[1]}"
		while [[ $command == BEGIN ]] && read -r line <&"${COPROC[0]}" && echo "$line" && [[ $line != RESULT* ]]; do :; done
	done
	echo QUIT >&"${COPROC[1]}"
	wait $!
}

esub() {
	printf 'LSB_SUB_%s\n' "$@" >"$SITE/parameters"
	LSB_SUB_PARM_FILE=$SITE/parameters LSB_SUB_ABORT_VALUE=97 run --separate-stderr "$HOOKS/lsf-esub"
	# LSF takes standard output for the job's data, so anything there must fail the test.
	if [[ -n $output ]]; then status=1 output="it wrote to standard output"; else output=$stderr; fi
}

admitted() { ((status == 0)) && [[ $output != *corehour:* ]]; }

@test "OpenPBS: queuejob refuses no project, another's and too little credit" {
	pbs queuejob alice project=_pbs_project_default l.walltime=60 && refused physics
	pbs queuejob alice project=chem l.walltime=60 && refused "not a member"
	pbs queuejob alice project=physics l.walltime=01:00:01 && refused credits
	pbs queuejob alice project=physics l.walltime=01:00:00 && admitted
	pbs queuejob alice Account_Name=physics l.walltime=60 && admitted
}

@test "OpenPBS: chunks, GPUs and the old forms are summed" {
	pbs queuejob alice project=physics l.select=2:ncpus=4:mem=1gb+ncpus=2:ngpus=1 l.walltime=03:00 && admitted
	pbs queuejob alice project=physics l.select=2:ncpus=4:mem=1gb+ncpus=2:ngpus=1 l.walltime=03:01 && refused credits
	pbs queuejob alice project=physics l.nodes=2:ppn=3 l.walltime=600 && admitted
	pbs queuejob alice project=physics l.nodes=2:ppn=3 l.walltime=601 && refused credits
	pbs queuejob alice project=physics l.ncpus=6 l.walltime=601 && refused credits
}

@test "OpenPBS: modifyjob judges the changed job as its owner's, and lets other changes be" {
	local old=(old.Job_Owner=alice@head old.project=physics old.l.select=1:ncpus=2 old.l.walltime=600)
	pbs modifyjob root "${old[@]}" project=chem && refused "not a member"
	pbs modifyjob alice "${old[@]}" l.walltime=1801 && refused credits
	pbs modifyjob alice "${old[@]}" l.walltime=1800 && admitted
	pbs modifyjob Scheduler "${old[@]}" old.l.walltime=9999 comment=waiting && admitted
	pbs modifyjob root "${old[@]}" old.job_state=R l.walltime=9999 && admitted
	pbs modifyjob alice "${old[@]}" old.job_state=R project=chem && refused "not a member"
	pbs movejob root euser=alice project=physics queue=gpu l.walltime=3601 && refused credits
}

@test "OpenPBS: runjob holds once for each subjob, and stops only a batch job" {
	local job=(euser=alice egroup=alice project=physics queue=workq l.select=1:ncpus=2 l.walltime=00:15:00)
	pbs runjob Scheduler 'id=7[1].head' "${job[@]}" && admitted
	pbs runjob Scheduler 'id=7[1].head' "${job[@]}" && admitted
	figure_is held physics 1800
	pbs runjob Scheduler 'id=7[2].head' "${job[@]}" && admitted
	pbs runjob Scheduler id=8.head "${job[@]}" && refused credits
	pbs runjob Scheduler id=9.head interactive=40123 "${job[@]}"
	says accepted
	corehour bank charge --job 7_1 --elapsed 0:00:10
	figure_is spent physics 20
	figure_is held physics 3600
	corehour limit set --project physics --user alice --max-credits 1799 --per year
	pbs runjob Scheduler id=10.head interactive=40123 "${job[@]}" && refused "may spend 1,799.00"
}

@test "OpenPBS and Torque: a project named like the user's group takes their jobs" {
	corehour project add "$(id -gn)"
	pbs queuejob "$me" && admitted
	torque '' && admitted
}

@test "Torque: the script passes unchanged, whatever its bytes" {
	printf '#!/bin/sh\n#PBS -A physics -l walltime=60 -N "\xff\necho \xfe\0' >"$SITE/script"
	"$HOOKS/torque-filter" <"$SITE/script" >"$SITE/filtered"
	cmp "$SITE/script" "$SITE/filtered"
}

@test "Torque: options come from the command line, then from directives before the first command" {
	torque $'true\n#PBS -A physics' && refused physics
	((status == 255))
	torque '#PBS -A physics' -A chem job.sh && refused "not a member"
	torque '#PBS -A chem' -VAphysics -l walltime=60 && admitted
	torque $'#PBS -A physics # -A chem\n\n#PBS -l nodes=2:ppn=4+n7:ppn=2:gpus=1,\\\nwalltime=3:00' && admitted
	torque $'#PBS -A physics\n#PBS -l nodes=2:ppn=4+n7:ppn=2:gpus=1,walltime=3:00' -l walltime=3:01 && refused credits
	torque '' -I -A physics -l procs=6,walltime=601 && refused credits
	torque '#PBS -L tasks=2:lprocs=4:gpus=1' -L tasks=2 -A physics -l walltime=2:01 && refused "cost 3,630"
	torque '' -C -A physics -l walltime=60 && admitted
	PBS_DPREFIX='#X' torque $'#X -A physics\n#PBS -A chem' && refused "not a member"
}

@test "LSF: the job is read from the file, which no shell sees" {
	esub 'QUEUE="normal"' && refused physics
	((status == 97))
	esub 'PROJECT_NAME="chem"' && refused "not a member"
	esub 'PROJECT_NAME="physics"' NUM_PROCESSORS=6 RLIMIT_RUN=600 && admitted
	esub 'PROJECT_NAME="physics"' NUM_PROCESSORS=6 RLIMIT_RUN=601 && refused credits
	esub 'PROJECT_NAME="physics"' NUM_PROCESSORS=2 RLIMIT_RUN=100 'RES_REQ="rusage[ngpus_physical=2/task]"' && refused "cost 4,200"
	esub "PROJECT_NAME=\"\$(touch $SITE/ran) \\\"x\"" && refused '"x'
	[[ ! -e $SITE/ran ]]
	esub 'PROJECT_NAME="chem"' $'COMMAND_LINE="echo\nLSB_SUB_PROJECT_NAME=physics\n"' && refused "not a member"
}

@test "LSF: bmod is judged when it names a project, and lsrun never" {
	esub MODIFY=Y 'PROJECT_NAME="chem"' && refused "not a member"
	esub MODIFY=Y PROJECT_NAME=SUB_RESET && refused physics
	esub MODIFY=Y 'JOB_NAME="other"' && admitted
	run "$HOOKS/lsf-esub" && admitted
}

@test "JSV: an argument may have several lines, but none that passes for qmaster's" {
	local alice=(START 'PARAM USER alice') good=('PARAM P physics' 'PARAM l_hard h_rt=1::' BEGIN)
	jsv "${alice[@]}" $'PARAM CMDARG0 \xff\nQUIT\n\nSTART' "${good[@]}" \
		"${alice[@]}" $'PARAM CMDARG0 x\nPARAM P physics\nPARAM l_hard h_rt=1\nBEGIN\nSTART\nBEGIN\nQUIT' 'PARAM P chem' BEGIN \
		"${alice[@]}" 'PARAM P chem' $'PARAM S sh\nPARAM P physics' 'PARAM l_hard h_rt=1' BEGIN \
		"${alice[@]}" "${good[@]}"
	[[ $(cut -d' ' -f1,3,5,6 <<<"$output" | grep -v STARTED | paste -sd,) == \
		"RESULT ACCEPT,RESULT REJECT A line,RESULT REJECT A line,RESULT ACCEPT" ]]
}

@test "memory is priced as each scheduler reads it" {
	corehour rate set --per-core-hour 0 --per-gib-hour 3600
	# The project can pay for a GiB for an hour, or 3,865 seconds of a billion bytes.
	jsv START 'PARAM USER alice' 'PARAM P physics' 'PARAM l_hard h_rt=3800,h_vmem=1g' BEGIN && says ACCEPT
	jsv START 'PARAM USER alice' 'PARAM P physics' 'PARAM l_hard h_rt=3800,h_vmem=1G' BEGIN && says "cost 3,800"
	torque '' -A physics -L tasks=2:memory=1048576 -l walltime=1801 && refused "cost 3,602"
	reserve() { esub 'PROJECT_NAME="physics"' NUM_PROCESSORS=5 RLIMIT_RUN=3600 "RES_REQ=\"$1\""; }
	reserve 'select[mem=9999] rusage[mem=1024:swp=9999]' && admitted
	reserve 'rusage[mem=1024] span[ptile=2]' && refused "cost 10,800"
	reserve 'rusage[mem=1GB/task]' && refused "cost 18,000"
	reserve 'rusage[mem=1G/job] span[ptile=1]' && admitted
	reserve 'rusage[mem=9G || mem=1G]' && admitted
	echo 'LSF_UNIT_FOR_LIMITS=GB' >"$SITE/lsf.conf"
	LSF_ENVDIR=$SITE reserve 'rusage[mem=2]' && refused "cost 7,200"
}

# stub NAME SCRIPT: a command that the hooks find first.
stub() { printf '#!/bin/sh\n%s\n' "$2" | install /dev/stdin "$SITE/bin/$1"; }

# Slurm, with the batch job 7 of two cores for ten minutes. What the prolog tells it goes to SITE/told.
stub_slurm() {
	# shellcheck disable=SC2016 # the stub expands these
	stub squeue 'for last; do :; done; cut=${last#*JobID:}; cut=${cut%%,*}
		for cell in 7 1 1 "$(date +%s)" 10:00 batch "(null)" cpu=2,node=1 "(null)"; do printf %s "$cell$cut"; done; echo'
	stub scontrol "echo \"\$*\" >>$SITE/told"
	stub logger "echo \"\$*\" >>$SITE/logged"
	: >"$SITE/told"
}

# prolog [NAME=VALUE]...: with only what Slurm gives, and a PATH for the stubs.
prolog() {
	env -i PATH="$SITE/bin" COREHOUR_CONFIG="$COREHOUR_CONFIG" SLURM_JOB_ID=7 SLURM_CLUSTER_NAME=lab SLURM_JOB_USER="$me" \
		SLURM_JOB_GROUP="$(id -gn)" SLURM_JOB_ACCOUNT=physics "$@" "$HOOKS/slurm-prolog"
}

@test "Slurm's prolog: a job with no account names no project" {
	restart_server bank/require_project=false
	stub_slurm
	corehour project add "$(id -gn)"
	corehour bank deposit "$(id -gn)" 2000 --since 1h
	prolog SLURM_JOB_ACCOUNT='(null)'
	figure_is held "$(id -gn)" 1200
}

# Slurm records every run of a scrontab job as requeued, just as it does a refused attempt.
@test "Slurm's prolog: a refused attempt is free, but not one that ran, as the refusal came too late or the requeue failed" {
	local began=$((EPOCHSECONDS - 100))
	stub_slurm
	sed -i "s/\$(date +%s)/$began/; s/in 7 /in \$6 /" "$SITE/bin/squeue"
	corehour rate set --per-core-hour 3600 --since 1h
	corehour bank deposit physics 1 --since 1h
	corehour bank withdraw physics 3000
	prolog
	configure hooks/timeout_ms=200
	signal_server STOP
	prolog SLURM_JOB_ID=8
	signal_server CONT
	[[ $(grep requeuehold "$SITE/told") == "requeuehold 7" ]]
	configure
	stub scontrol 'exit 1'
	prolog SLURM_JOB_ID=9
	{
		echo 'JobID|Cluster|User|Account|State|Submit|Start|End|AllocCPUS'
		echo "7|lab|$me|physics|REQUEUED|$began|$began|$((began + 1))|2"
		echo "8|lab|$me|physics|REQUEUED|$began|$began|$((began + 50))|2"
		echo "9|lab|$me|physics|REQUEUED|$began|$began|$((began + 10))|2"
	} >"$SITE/sacct"
	corehour import "$SITE/sacct"
	figure_is spent physics 120
}

@test "bank hold --hook: a refused attempt is free, but not one whose refusal came too late" {
	local began=$((EPOCHSECONDS - 100))
	hold() { corehour bank hold --hook --job "$1" --user "$me" --project physics --cores 2 --time 1:00:00 --start "$began"; }
	corehour rate set --per-core-hour 3600 --since 1h
	corehour bank deposit physics 1 --since 1h
	run -4 hold 7
	configure hooks/timeout_ms=200
	signal_server STOP
	run -0 hold 8
	signal_server CONT
	configure
	run -4 hold 9
	{
		echo 'JobID|Cluster|User|Account|State|Submit|Start|End|AllocCPUS'
		echo "7|lab|$me|physics|REQUEUED|$began|$began|$((began + 1))|2"
		echo "8|lab|$me|physics|REQUEUED|$began|$began|$((began + 50))|2"
	} >"$SITE/sacct"
	corehour import "$SITE/sacct"
	figure_is spent physics 100
}

prolog_follows_on_failure() {
	stub_slurm
	configure "$@"
	prolog
	configure "$@" hooks/on_failure=refuse bank/warn_only=true
	prolog
	[[ ! -s $SITE/told && $(grep -c 'job 7: corehour: ' "$SITE/logged") == 2 ]]
	configure "$@" hooks/on_failure=refuse
	prolog
	grep -Eqx 'requeue(hold)? 7' "$SITE/told"
	rm "$SITE/logged"
}

@test "Slurm's prolog ends with 0 however it is broken, and requeues only where the site chose refusal" {
	stop_server
	prolog_follows_on_failure
	grep -q 'AdminComment=corehour: The accounting service is not answering' "$SITE/told"
	prolog_follows_on_failure bank/mistyped=true
	# shellcheck disable=SC2016
	stub corehour 'kill -SEGV $$'
	prolog_follows_on_failure
	stub corehour 'sleep 100'
	sed -i 's/^most_seconds=.*/most_seconds=0.1/' "$HOOKS/slurm-prolog"
	prolog_follows_on_failure
	chmod 644 "$SITE/bin/corehour"
	sed -i 's/|| program=corehour$/|| program=missing/' "$HOOKS/slurm-prolog"
	prolog_follows_on_failure
}

@test "the hooks find their files from a copy, through a link, and in a prefix that was moved" {
	stub_slurm
	mkdir "$SITE"/{copies,links,moved}
	cp "$HOOKS"/{slurm-prolog,gridengine-jsv,lsf-esub} "$SITE/copies"
	HOOKS=$SITE/copies prolog SLURM_JOB_ACCOUNT=chem
	grep -q 'not a member' "$SITE/told"
	HOOKS=$SITE/copies esub 'PROJECT_NAME="chem"' && refused "not a member"
	HOOKS=$SITE/copies jsv START 'PARAM USER alice' 'PARAM P chem' BEGIN && says "not a member"
	mv "$SITE"/{bin,share} "$SITE/moved"
	ln -s "$SITE"/moved/share/corehour/hooks/{slurm-prolog,lsf-esub} "$SITE/links"
	HOOKS=$SITE/links esub 'PROJECT_NAME="chem"' && refused "not a member"
	HOOKS=$SITE/links prolog PATH="$SITE/moved/bin"
	mv "$SITE/moved/bin" "$SITE"
	figure_is held physics 1200
}

@test "a trial is refused whatever the settings, with the cause if the server was not reached" {
	stub_slurm
	restart_server bank/warn_only=true
	jsv START 'PARAM USER alice' 'PARAM P physics' 'PARAM A corehour-trial-1' BEGIN && says REJECT
	run prolog COREHOUR_TRIAL=corehour-trial-1
	[[ $status == 0 && -z $output ]]
	stop_server
	esub 'PROJECT_NAME="corehour-trial-1"' && refused "$SITE/socket"
	run -0 prolog COREHOUR_TRIAL=corehour-trial-1
	says "$SITE/socket"
}

@test "JSV: GPUs count for each slot where the site says so" {
	local job=(START 'PARAM USER alice' 'PARAM P physics' 'PARAM pe_min 2' 'PARAM l_hard h_rt=300,card=1' BEGIN)
	configure gridengine/gpu_resource=card gridengine/gpu_per=job
	jsv "${job[@]}" && says "STATE ACCEPT"
	configure gridengine/gpu_resource=card gridengine/gpu_per=slot
	jsv "${job[@]}" && says "STATE REJECT"
}

# verdicts: what the four hooks say to a job of another's project.
verdicts() {
	pbs queuejob alice project=chem && echo -n "$status "
	torque '' -A chem && echo -n "$status "
	esub 'PROJECT_NAME="chem"' && echo -n "$status "
	jsv START 'PARAM USER alice' 'PARAM P chem' BEGIN && grep -o 'ACCEPT\|REJECT' <<<"$output"
}

follows_on_failure() {
	configure hooks/timeout_ms=80
	[[ $(verdicts) == "0 0 0 ACCEPT" ]]
	configure hooks/timeout_ms=80 hooks/on_failure=refuse
	[[ $(verdicts) == "1 255 97 REJECT" ]]
}

@test "with the server hung or gone, or the program broken, the site's choice holds" {
	[[ $(verdicts) == "1 255 97 REJECT" ]]
	signal_server STOP
	follows_on_failure
	stop_server
	follows_on_failure
	printf '#!/bin/sh\nexit 1\n' >"$SITE/bin/corehour"
	follows_on_failure
}

# What the JSV says to two jobs in a row, and the esub to one.
launcher_verdicts() {
	local job=(START 'PARAM USER alice' $'PARAM CMDARG0 x\nQUIT' 'PARAM P chem' BEGIN)
	jsv "${job[@]}" "${job[@]}" && grep -q '^[LR].* corehour: .*the hook is broken' <<<"$output" &&
		echo -n "$(grep -o 'ACCEPT\|REJECT' <<<"$output" | paste -sd ' ') "
	esub 'PROJECT_NAME="chem"' && says "the hook is broken" && echo "$status"
}

launchers_follow_on_failure() {
	configure
	[[ $(launcher_verdicts) == "ACCEPT ACCEPT 0" ]]
	configure hooks/on_failure=refuse
	[[ $(launcher_verdicts) == "REJECT REJECT 97" ]]
	configure hooks/on_failure=refuse bank/warn_only=true
	[[ $(launcher_verdicts) == "ACCEPT ACCEPT 0" ]]
}

@test "JSV and LSF: with a module broken, the package removed or no Python, the site's choice holds" {
	echo 'raise RuntimeError' >>"$HOOKS/corehour_hook.py"
	launchers_follow_on_failure
	: >"$HOOKS/gridengine_jsv.py"
	launchers_follow_on_failure
	cp "$HOOKS"/{gridengine-jsv,lsf-esub} "$SITE"
	rm -r "$SITE/share"
	HOOKS=$SITE
	launchers_follow_on_failure
	sed -i 's|/usr/bin/python3|/missing/python3|' "$HOOKS"/{gridengine-jsv,lsf-esub}
	launchers_follow_on_failure
}

@test "with a config that is mistyped or missing, the site's choice holds as far as it can be read" {
	configure bank/mistyped=true
	[[ $(verdicts) == "0 0 0 ACCEPT" ]]
	configure hooks/timeout_ms=soon hooks/on_failure=refuse
	[[ $(verdicts) == "1 255 97 REJECT" ]]
	rm "$COREHOUR_CONFIG"
	[[ $(verdicts) == "0 0 0 ACCEPT" ]]
}

@test "warn-only admits, and gives the reason" {
	restart_server bank/warn_only=true
	[[ $(verdicts) == "0 0 0 ACCEPT" ]]
	pbs queuejob alice project=chem && says "not a member"
	torque '' -A chem && says "not a member"
	stop_server
	configure bank/warn_only=true hooks/on_failure=refuse
	[[ $(verdicts) == "0 0 0 ACCEPT" ]]
}

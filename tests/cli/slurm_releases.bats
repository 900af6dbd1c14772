#!/usr/bin/env bats
# What later releases of Slurm say and the lab's cannot, from stand-ins written after their source.

load history

# queued FIELD=VALUE...: squeue has one job, and prints those of its fields that --Format asks for.
queued() {
	local name
	mkdir bin answers
	for name in sacct sacctmgr scontrol; do
		ln -s "$ROOT/tests/helpers/canned" "bin/$name"
		touch "answers/$name"
	done
	echo 'JobID|User|Start|End|NCPUS' >answers/sacct
	printf '\nClusterName = c\n' >answers/scontrol
	printf '%s\n' "$@" >answers/job
	install /dev/stdin bin/squeue <<-'END'
		#!/bin/bash
		for word; do [[ $word != --Format=* ]] || IFS=, read -ra fields <<<"${word#*=}"; done
		[[ -v fields ]] || exec echo slurm 26.05.3
		for field in "${fields[@]}"; do printf %s%s "$(sed -n "s/^${field%%:*}=//p" "$ANSWERS/job")" "${field#*:}"; done
		echo
	END
	export PATH=$PWD/bin:$PATH ANSWERS=$PWD/answers
}

@test "a job whose requeue is being expedited is waiting" {
	queued JobID=7 JobArrayID=7 State=EXPEDITING "UserName=$(id -un)" SubmitTime=1735732800 tres-alloc=cpu=2,node=1
	same "$(csv job job,state 7)" 7,PENDING
	fails 0 "0 running, 1 waiting" sync --since 1h
}

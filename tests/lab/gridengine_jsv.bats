#!/usr/bin/env bats
# The JSV inside a real qmaster. A credit is a core-second.

load suite
load ../support/hooks

on_site() { as root "$@"; }

setup_file() {
	((EUID == 0)) || return 0
	start_lab gridengine-lab
	make_site "$LAB/site"
	wrap gridengine-jsv
	start_server
	corehour rate set --per-core-hour 3600
	corehour project add physics --member alice
	corehour project add chem --member carol
	corehour bank deposit physics 3600
	as root qconf -sconf | sed -e '/^#/d' -e "s|^jsv_url.*|jsv_url $SITE/gridengine-jsv|" >"$SITE/global"
	as root qconf -Mconf "$SITE/global"
}

teardown_file() { stop_lab; }
setup() { need_lab; }

qsub() { run as alice qsub -h -terse -b y "$@"; }
admitted() { ((status == 0)) && as alice qstat -j "${output%%.*}" >/dev/null; }

@test "qsub and qrsh are refused with no project, another's, or too little credit" {
	qsub true && refused physics
	qsub -P chem true && refused "not a member"
	qsub -P physics -pe smp 4 -l h_rt=0:15:01 true && refused credits
	qsub -P physics -pe smp 4 -l h_rt=0:15:00 true && admitted
	run as alice qrsh -P chem true </dev/null && refused "not a member"
}

@test "an argument of several lines neither passes for options nor shifts the verdicts of later jobs" {
	qsub -P physics -l h_rt=60 true $'one\ntwo' && admitted
	qsub -P chem true $'one\nPARAM P physics\nPARAM l_hard h_rt=1\nBEGIN' && refused "looks like"
	qsub -P chem true $'one\nBEGIN\nSTART\nPARAM USER carol\nBEGIN' && refused "looks like"
	for _ in 1 2 3; do
		qsub -P physics -l h_rt=60 true && admitted
		qsub -P chem true && refused "not a member"
	done
}

@test "with the server hung, jobs are admitted unless the site chose refusal" {
	signal_server STOP
	configure hooks/timeout_ms=80
	qsub -P chem true && admitted
	configure hooks/timeout_ms=80 hooks/on_failure=refuse
	qsub -P physics -l h_rt=60 true && refused "Try again"
}

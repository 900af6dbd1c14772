#!/usr/bin/env bats
# `share apply` with stand-ins: PBS from real captures, Maui and LSF after their manuals.
# This suite runs on both engines.
load share

# placed,changed,failed
apply() { : >answers/calls && rows placed,changed,failed share apply --capacity 8 "$@"; }
order() { rows job share apply --capacity 8 --dry-run; }
writes() { grep -E '^(bmod|qalter|setspri) ' answers/calls; }

lsf() {
	three_groups
	stand_ins
	flood
}

pbs() {
	lsf
	sed -i "s/^scheduler = .*/scheduler = $1/" corehour.conf
	cp "$ROOT/tests/data/openpbs/qstat-t.running.txt" answers/qstat.-t
	# The job that is too big shrinks, and the array gets a task that waits. Torque lists that, and no parent.
	sed 's/ncpus = 24/ncpus = 2/; s/indices_remaining = -/indices_remaining = 3/; /max_run_subjobs/d' \
		"$ROOT/tests/data/openpbs/qstat-f.running.txt" >answers/qstat.-f
	[[ $1 == pbs ]] || sed -i '/^48\[\]/d; s/^Job Id: 48\[\]/Job Id: 48[3]/; s/job_state = B/job_state = Q/' answers/qstat.-[ft]
}

@test "the groups interleave, and the values fall in that order" {
	lsf
	same "$(order | cut -d' ' -f1-8)" "41 21 42 1 43 22 44 23"
	run ! writes
	said "c is not synced"
	same "$(apply)" 36,36,0
	same "$(writes | sort -t= -k2 -rn | cut -d' ' -f4 | xargs)" "$(order)"
}

@test "only what must change is written" {
	lsf
	apply
	same "$(apply)" 36,0,0
	flood '60 60 alice physics PEND'
	same "$(apply)" 37,1,0
	lsf_queue '1 11 alice physics PEND' '12 12 alice physics PSUSP' '21 32 carol chem PEND' '41 52 dave bio PEND'
	same "$(apply) $(writes)" "35,1,0 bmod -apsn 12"
}

@test "a dry run counts what a real one would change, also where the order is empty" {
	lsf
	counts() { corehour share apply --capacity 8 --dry-run "$@" 2>/dev/null | tail -1; }
	same "$(counts)" "c: 36 waiting, 36 placed, 36 to change"
	same "$(apply)" 36,36,0
	same "$(counts)" "c: 36 waiting, 36 placed, 0 to change"
	same "$(counts --reset)" "c: 36 waiting, 0 placed, 36 to change"
}

@test "only the front of the queue is placed, and --reset takes that back" {
	lsf
	echo 'depth = 5' >>corehour.conf
	same "$(apply)" 5,5,0
	same "$(apply --reset) $(writes | xargs)" "0,5,0 bmod -apsn 1 bmod -apsn 21 bmod -apsn 41 bmod -apsn 42 bmod -apsn 43"
	same "$(apply --reset)" 0,0,0
}

@test "a job wider than its target gets its turn, and the first job keeps its place" {
	lsf
	lsf_queue '1 1 alice physics PEND 8' '21 60 carol chem PEND' '61 99 dave bio PEND'
	[[ $(order) == *" 1 "* ]]
	lsf_queue '1 1 alice physics PEND 8'
	apply
	lsf_queue '1 1 alice physics PEND 8' '21 60 carol chem PEND'
	[[ $(order) == "1 21 "* ]]
	apply --reset
	[[ $(order) == "21 "* ]]
}

@test "a partition of its own does not get a job past the others" {
	local first
	lsf
	sed -i '/"JOBID": "12"/,/QUEUE/s/normal/gpu/' answers/bjobs
	first=$(order)
	apply
	same "$(order)" "$first"
}

@test "what the scheduler refuses is reported and tried again" {
	lsf
	rm answers/bmod
	fails 1 "job 41 could not be changed, which takes an operator's rights: bmod failed: bmod: cannot connect" share apply --capacity 8
	same "$(writes | wc -l)" 20
	touch answers/bmod
	same "$(apply)" 36,36,0
	rm answers/bjobs
	fails 1 "bjobs failed" share apply --capacity 8
	flood
	fails 1 'there is no cluster "typo"' share apply --cluster typo --capacity 8
	fails 2 "either --reset or --every" share apply --reset --every 5s
}

@test "PBS: held jobs get no value, an array's goes to its parent, and equal values share a command" {
	pbs pbs
	same "$(apply)" 2,2,0
	same "$(writes | sed 's/=[0-9]*//' | sort | xargs)" "qalter -l corehour_order 36.head qalter -l corehour_order 48[].head"
	said "job_sort_formula is not set"
	same "$(apply --reset) $(writes)" "0,2,0 qalter -l corehour_order=0 36.head 48[].head"
	printf 'Server: head\n    job_sort_formula = corehour_order\n' >answers/qstat.-B
	[[ $(corehour doctor --csv) == *"fair share,ok,"* ]]
}

@test "Maui: values are from 1 to 1000, and 0 clears one" {
	pbs torque
	same "$(apply)" 2,2,0
	same "$(writes | sed -E 's/ [1-9][0-9]{0,2} / N /' | sort | xargs)" "setspri N 36 setspri N 48[3]"
	same "$(apply --reset) $(writes | xargs)" "0,2,0 setspri 0 36 setspri 0 48[3]"
}

@test "LSF: doctor names the queues that would ignore the order" {
	lsf
	printf 'QUEUE: normal\nAPS_PRIORITY: WEIGHT[[QPRIORITY, 1]]\n\nQUEUE: night\n' >answers/bqueues
	same "$(corehour doctor --csv | grep 'fair share')" \
		'fair share,warning,"the queue night ignores the order; give it APS_PRIORITY in lsb.queues"'
}

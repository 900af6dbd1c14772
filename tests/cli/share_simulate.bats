#!/usr/bin/env bats
# shellcheck disable=SC2016 # jq has its own $
load share

SCENARIOS=$ROOT/examples/scenarios

simulate() { corehour share simulate --json "$@" >result 2>>messages; }

# holds EXPRESSION: of the last result. of(policy; name) is a row, and ours(name) that under corehour's rule.
holds() {
	jq -e 'def of($policy; $name): first(.[] | select(.policy == $policy and .name == $name));
		def ours($name): of("corehour"; $name); def within($points): (.delivered - .owned | fabs) <= $points; '"$1" \
		result >/dev/null || { cat result >&2 && false; }
}

# swf 'SUBMIT SECONDS CORES LIMIT USER'...
swf() {
	echo '; UnixStartTime: 1735689600' >jobs.swf
	printf '%s\n' "$@" | awk '{ print NR, $1, 0, $2, $3, -1, -1, $3, $4, -1, 1, $5, 1, -1, 1, 1, -1, -1 }' >>jobs.swf
}

@test "an always-full cluster delivers 2, 2 and 4 within 1%" {
	simulate "$SCENARIOS/2-2-4-always-full.ini"
	holds '[ours("A", "B", "C")] | map(.owned) == [25, 25, 50] and all(within(.owned / 100))'
	holds 'of("first-come"; "C").delivered < 40'
}

@test "after 90 days alone a group keeps running, where Fair Tree shuts it out for two weeks" {
	simulate "$SCENARIOS/2-2-4-after-90-days-alone.ini"
	holds 'ours("A") | .lockout_hours <= 24 and .delivered < 23'
	holds 'of("fair-tree"; "A").lockout_hours / 24 | . > 12 and . < 16'
}

@test "with no decay the whole debt is repaid, and only a floor of 0 shuts the debtor out" {
	simulate "$SCENARIOS/2-2-4-no-decay.ini"
	holds 'ours("A") | .lockout_hours == 0 and (.delivered - 100 * (1040 / 4 - 80) / 960 | fabs) < 0.2'
	simulate "$SCENARIOS/2-2-4-no-decay.ini" --floor 0 --policy corehour
	holds 'length == 4 and ours("A").lockout_hours > 600'
}

@test "wide jobs and small groups get within 2 points of what they own" {
	local name
	for name in 2-2-4-half-cluster-jobs 2-2-4-whole-cluster-jobs small-owner-wide-jobs many-small-groups \
		tiny-owner-whole-cluster-jobs; do
		simulate "$SCENARIOS/$name.ini" --policy corehour
		holds 'all(within(2) and .jobs > 10)'
	done
}

@test "a sibling with one tiny job does not disturb repayment between the others" {
	local part
	sed '/group C/,$d; s/nodes = 64/nodes = 63/' "$SCENARIOS/tiny-sibling.ini" >without.ini
	simulate without.ini --policy corehour
	part=$(jq '.[0].delivered / 100' result)
	simulate "$SCENARIOS/tiny-sibling.ini" --policy corehour
	holds "$part < 0.47 and (ours(\"A\").delivered / (100 - ours(\"C\").delivered) - $part | fabs) < 0.002"
}

@test "backfill takes only what cannot delay the first job" {
	swf '0 3600 3 3600 1' '60 3600 4 3600 2' '120 600 1 7200 3' '180 600 1 1800 4'
	simulate --file jobs.swf --capacity 4 --policy first-come
	holds 'map(.max_wait_hours * 3600 | round) == [0, 3540, 7080, 0, 7080]'
}

@test "the store's history is replayed with its projects' shares" {
	three_groups
	simulate
	holds '[ours("bio", "chem", "physics") | .owned, (.delivered | round)] == [50, 50, 25, 17, 25, 33]'
	holds 'ours("(all)") | .capacity == 8 and .utilisation == 75 and .jobs == 3'
	said "taken to have 8 cores"
	simulate --since 2025-03-02 --capacity 4
	holds 'map(.name) | unique == ["(all)", "chem"]'
	said "left out: 1 job"
	simulate --capacity 1
	holds 'length == 0'
}

@test "on real traces utilisation is within 2 points of Fair Tree's, and no job starves" {
	local samples=${COREHOUR_SAMPLES:-$ROOT/../shared/samples/public} trace load
	[[ -d $samples/swf ]] || skip "COREHOUR_SAMPLES does not name a folder with the traces"
	for trace in NASA-iPSC-1993-3.1-cln.swf.gz:128 hpc2n-excerpt.swf:240; do
		for load in 1 2; do
			simulate --file "$samples/swf/${trace%:*}" --capacity "${trace#*:}" --by user --load "$load"
			holds '[of("fair-tree"; "(all)"), ours("(all)")] as [$theirs, $ours] | $ours.jobs == $theirs.jobs
				and ($ours.utilisation - $theirs.utilisation | fabs) <= 2 and $ours.max_wait_hours <= 1.1 * $theirs.max_wait_hours'
		done
	done
}

@test "a scenario from Windows reads the same, and a wrong one is named" {
	simulate "$SCENARIOS/2-2-4-no-decay.ini"
	sed '1s/^/\xef\xbb\xbf/; s/^share.*/& # paid for/; s/$/\r/' "$SCENARIOS/2-2-4-no-decay.ini" >windows.ini
	same "$(corehour share simulate --json windows.ini 2>/dev/null)" "$(cat result)"
	wrong() { log wrong.ini '[cluster]' 'nodes = 8' 'days = 10' "${@:2}" && fails 1 "wrong.ini: $1" share simulate wrong.ini; }
	wrong 'it has no [group NAME]'
	wrong '[group A] has no setting named "shares"' '[group A]' 'shares = 2'
	wrong '[group A] job_nodes is "9"; it must be a whole number from 1 to 8' '[group A]' 'job_nodes = 9'
	wrong '[group A] hours is "24-2"' '[group A]' 'hours = 24-2'
	wrong '[group A] gives share twice' '[group A]' 'share = 1' '[group A]' 'share = 2'
	wrong '[group A] from_day must be less than' '[group A]' 'from_day = 10'
	wrong 'it may make over 5000000 jobs' '[group A]' 'hours = 0.0003'
	fails 1 "to replay a log, put --file before it" share simulate "$SACCT"
}

@test "--html replaces a page, and nothing else" {
	three_groups
	cp history before
	fails 2 "--html would overwrite history" share simulate --file history --html history
	cmp history before
	fails 2 "--html would overwrite store.db" share simulate --html store.db
	fails 1 "cannot write no/page.html: No such file" share simulate --html no/page.html
	quietly share simulate --html page.html
	quietly share simulate --html page.html
}

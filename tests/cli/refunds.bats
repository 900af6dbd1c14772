#!/usr/bin/env bats
# Refunds in bulk, and taking refunds back. bank_model.py holds both to a model too.
# This suite runs on both engines.
# shellcheck disable=SC2154 # start_server sets socket
load bank

HEADER='JobID|Cluster|User|Account|State|Submit|Start|End|NCPUS|NodeList'
TUESDAY=(--since 2025-02-04 --until 2025-02-05)
RACK=(--state nf --node 'n[01-16]' "${TUESDAY[@]}")

# row ID STATE START END CORES NODES [SUBMIT] [CLUSTER]: a row of alice's. The times are DDThh in February.
row() { echo "$1|${8:-hydra}|alice|physics|$2|2025-02-${7:-$3}:00:00|2025-02-$3:00:00|2025-02-$4:00:00|$5|$6"; }

import_rows() { log run "$HEADER" "$@" && quietly import run; }

funded() {
	for project in physics chem; do
		quietly project add "$project" --member alice
		quietly bank deposit "$project" 1000 --since 2025
	done
}

# The rack of n01 to n16 fails on Tuesday at noon. That kills 1, 4_1, both components of 5, and 7.
rack_failure() {
	funded
	import_rows "$(row 1 NODE_FAIL 03T12 04T12 2 'n[15-18]')" "$(row 1 COMPLETED 04T13 04T15 2 n02)" \
		"$(row 2 NODE_FAIL 04T00 06T00 1 n03)" "$(row 3 NODE_FAIL 04T10 04T12 1 n17)" \
		"$(row 4_1 NODE_FAIL 04T09 04T12 1 N04.example.org)" "$(row 4_2 COMPLETED 04T09 04T10 1 n04)" \
		"$(row 5+0 NODE_FAIL 04T11 04T12 4 gpu1)" "$(row 5+1 NODE_FAIL 04T11 04T12 5 n16)" \
		"$(row 7 RESIZING 03T20 03T22 4 'n[05-06]' 03T19)" "$(row 7 NODE_FAIL 03T20 04T12 1 n05 03T22)" \
		"$(row 8 NODE_FAIL 04T22 05T00 1 n01)"
}

# refund OPTION...: makes one, and prints its id.
refund() { rows id bank refund --yes "$@" | cut -d ' ' -f 1; }

spent() { rows project,spent balance; }

@test "one command refunds just what a rack's failure killed, once it is confirmed" {
	rack_failure
	local killed='1,48 4_1,3 5+0,4 5+1,5 7,22' id
	same "$(spent)" "chem,0 physics,139"
	fails 4 "this would refund 82.00 credits for 5 attempts. Nothing has changed; to go on, give --yes --expect 82.000000" \
		bank refund "${RACK[@]}"
	same "$(rows job,refund bank refund "${RACK[@]}")" "$killed"
	fails 0 '"status": "dry-run"' bank refund "${RACK[@]}" --json --dry-run --yes --id rack
	fails 4 "comes to 82.000000 credits, not 82.01" bank refund "${RACK[@]}" --yes --expect 82.01
	same "$(spent)" "chem,0 physics,139"

	id=$(refund "${RACK[@]}" --expect 82 --id rack --note 'rack 1')
	said "\`corehour bank void $id\` takes that back"
	same "$(sql "SELECT count(*) FROM journal WHERE action = $id AND note = 'rack 1'")" 6
	fails 0 "there is nothing to refund" bank refund "${RACK[@]}"
	fails 0 "have had this refund already are left out (5)" bank refund "${RACK[@]}" --yes
	fails 0 "this was done before" bank refund "${RACK[@]}" --yes --expect 82 --id rack
	fails 1 "used before, for something else" bank refund --state nf --yes --id rack
	same "$(spent) $(rows cost report)" "chem,0 physics,57 57"

	quietly bank void "$id"
	same "$(spent) $(rows cost report)" "chem,0 physics,139 139"
	same "$(rows job,refund bank refund "${RACK[@]}" --yes)" "$killed"
	books_are_sound
}

@test "ids, percentages, moved and expired runs, and the same through the API" {
	rack_failure
	same "$(rows job,refund bank refund --jobs '4,1,5+1,4_[1-2]')" "1,48 1,4 4_1,3 4_2,1 5+1,5"
	quietly bank refund --job 2 6
	quietly bank refund --job 3 --percent 75
	quietly bank reassign --job 2 chem
	mkdir archive
	quietly expire --older-than 2025-03 --archive archive
	start_server
	same "$(curl -s --unix-socket "$socket" -d 'jobs=2,3,7&percent=50' http://localhost/api/v1/bank-refund |
		jq -r '.[] | "\(.job),\(.project),\(.refund + 0),\(.status)"' | xargs)" "2,chem,18,unconfirmed 7,physics,11,unconfirmed"
	fails 4 "29.00 credits for 2 attempts" bank refund --jobs 2,3,7 --percent 50
	for _ in once twice; do quietly bank refund --jobs 2,3,7 --percent 50 --yes; done
	same "$(spent)" "chem,24 physics,78.5"
	same "$(rows job,refund bank refund --project chem --node n03)" 2,24
	quietly project set chem --attr grant=R01
	same "$(rows job,refund bank refund --where project.grant=R01)" 2,24
	books_are_sound
}

@test "a slip refunds nothing" {
	rack_failure
	import_rows "$(row 3 FAILED 04T05 04T07 1 n17 04T05 lyra)"
	fails 2 "the job is missing" bank refund --yes
	for filter in jobs user since node cluster where; do fails 2 "$filter" bank refund --state nf "--$filter" '' --yes; done
	fails 2 "--jobs is empty" bank refund --jobs , --yes
	fails 2 "is not a list such as" bank refund --node 'n[01-' --yes
	fails 2 "is not the id of a job or its tasks" bank refund --jobs 4.1 --yes
	fails 2 "give --percent" bank refund --jobs 2 5 --yes
	fails 2 "at most 100" bank refund --jobs 2 --percent 101 --yes
	fails 2 "--state has no effect with --job" bank refund --job 2 --state cd
	fails 4 "not 47" bank refund --job 2 --expect 47
	fails 1 "name those that you mean with --cluster" bank refund --jobs 3 --yes
	same "$(rows cluster,job bank refund --node n17 --cluster lyra,typo)" lyra,3
	same "$(sql 'SELECT count(*) FROM cluster_names')" 2
	for _ in once twice; do same "$(rows refund,status bank refund --job 2 5 --dry-run)" 5,dry-run; done
	same "$(spent)" "chem,0 physics,141"
}

@test "a provisional charge is refunded by what is known of it, and a void follows it to its record" {
	funded
	local id
	hold 7 --cluster hydra --start 2025-02-03T20:00 --cores 4 --time 20:00:00
	quietly bank charge --job 7 --elapsed 16:00:00
	fails 0 "provisional charges are left out (1)" bank refund "${RACK[@]}" --yes
	quietly bank void "$(refund --user alice "${TUESDAY[@]}" --expect 64)"
	same "$(spent)" "chem,0 physics,64"
	import_rows "$(row 7 RESIZING 03T20 03T22 4 'n[05-06]' 03T19)"
	id=$(refund --jobs 7 --percent 25 --expect 16)
	quietly bank refund --job 7 10
	import_rows "$(row 7 NODE_FAIL 03T20 04T12 1 n05 03T22)"
	same "$(spent)" "chem,0 physics,0"
	quietly bank void "$id"
	same "$(spent)" "chem,0 physics,12"
	books_are_sound
}

@test "a refund that covers one size of a resized job outlasts that size's undoing" {
	funded
	local first last
	first=$(row 7 RESIZING 03T20 03T22 4 n05 03T19) last=$(row 7 NODE_FAIL 03T20 04T12 1 n05 03T22)
	hold 7 --cluster hydra --start 2025-02-03T20:00 --cores 4 --time 20:00:00
	quietly bank charge --job 7 --elapsed 16:00:00
	quietly bank refund --job 7 8
	import_rows "$first"
	quietly import --undo
	import_rows "$last"
	import_rows "$first"
	same "$(spent)" "chem,0 physics,14"
	books_are_sound
}

@test "after a void, a run costs what it would without that refund, whatever has happened since" {
	funded
	local first second
	import_rows "$(row 1 FAILED 04T00 04T10 2 n01)"
	first=$(refund --job 1 12)
	second=$(refund --job 1 5)
	quietly bank reassign --job 1 chem
	quietly rate set --since 2025 --per-core-hour 0.7 --recharge
	same "$(spent)" "chem,0 physics,0"
	quietly bank void "$first"
	same "$(spent)" "chem,9 physics,0"
	same "$(rows kind,amount bank statement chem --by resource)" "opening, deposit,1000 usage,-14 refund,5 closing,"
	same "$(rows refund,status bank refund --job 1 5)" 0,unchanged
	books_are_sound

	quietly import --undo
	quietly bank void "$second"
	same "$(spent)" "chem,0 physics,0"
	quietly import run
	same "$(spent)" "chem,14 physics,0"
	same "$(rows refund bank refund --job 1 12) $(rows refund bank refund --job 1 12)" "12 0"
	books_are_sound
}

@test "jobs --node lists the runs that had any of the nodes" {
	rack_failure
	same "$(rows jobid jobs -N 'n[04,16], gpu1')" "1 4_1 4_2 5+0 5+1"
	same "$(rows jobid jobs --node n04.example.com)" 4_2
	same "$(rows jobid jobs --node n03 --node n17 --last 2)" "2 3"
	# Only the tasks of Grid Engine's parallel job name its other nodes.
	sed '/:1\.head:/s/:head:/:n9:/' "$GRID_ENGINE" >accounting
	same "$(rows jobid jobs -X --file accounting --node n9) $(rows jobid jobs -X --file accounting --node n9 --last 1)" "12 12"
	fails 2 "of up to 100000 nodes" jobs --node 'n[1-999999999]'
}

#!/usr/bin/env bats
# No option is dropped in silence, on the command line or over the API.
# shellcheck disable=SC2154 # start_server sets $socket
load bank

two_charged_jobs() {
	quietly project add physics
	quietly bank deposit physics 100 --since 2025
	record 1 physics 2025-02-01 1 1
	record 2 physics 2025-02-02 2 1
}

post() { curl -s --unix-socket "$socket" "${@:3}" -d "$2" "http://localhost/api/v1/$1"; }
answers() { [[ $(post "${@:2}") == *"$1"* ]] || same "$(post "${@:2}")" "...$1..."; }

@test "an option that takes one value is refused with two" {
	two_charged_jobs
	fails 2 "--job is given twice" bank refund --job 1 --job 2
	fails 2 "--since is given twice" report -S 2025 --starttime 2024
	fails 2 "--tz is given twice" --tz UTC report --tz Asia/Tokyo
	fails 2 "the project is given twice" bank reassign --job 1 --project physics chem
	same "$(rows spent balance)" 3
	same "$(totals --since 2025 --since 2025 --user bob --user alice)" 2,10800
	same "$(totals --file "$SACCT" --file run)" 30,7519
}

@test "an option that a mode would ignore is refused" {
	two_charged_jobs
	fails 2 "--as-cluster has no effect with --undo" import --undo --as-cluster other
	fails 2 "--brief has no effect with --long" jobs --long --brief
	fails 2 "--db has no effect with --server" report --db a --server unix:b
	fails 2 "--json has no effect with --hook" admit --user alice --hook --json
	fails 2 "--tree needs --project" report --by user --tree
	fails 2 "--token-file is for a server" balance --token-file token
	fails 2 "--year is for reading a log" share simulate "$ROOT/examples/scenarios/tiny-sibling.ini" --year 2020
	same "$(totals)" 2,10800
}

@test "an empty value does not widen a change" {
	two_charged_jobs
	fails 2 "the partition is empty" rate set --partition '' --per-core-hour 9
	fails 2 "the id is empty" bank deposit physics 5 --id ''
	fails 2 "the user is empty" limit set --project physics --user '' --max-cores 1
}

@test "an option for a kind of log that was not read is named" {
	totals --file "$PBS" --as-host n1 --year 2020
	said "--as-host had no effect"
	said "--year had no effect"
}

@test "the API refuses the same" {
	two_charged_jobs
	start_server
	answers "job is given twice" bank-refund 'job=1&job=2'
	answers "job is given twice" 'bank-refund?job=1' job=2 -H 'Accept: text/plain'
	answers 'no parameter "projekt"' admit 'user=alice&projekt=x' -H 'Accept: text/plain'
	answers "the partition is empty" rate-set 'partition=&per-core-hour=9'
	answers "closed takes true or false" project-set 'project=physics&closed=perhaps'
	answers "both true and false" project-set 'project=physics&closed=true&closed=false'
	answers '"state": "active"' project-set 'project=physics&closed=no'
	answers '"jobs": 2' report 'user=bob&user=alice'
	same "$(rows spent balance)" 3
}

#!/usr/bin/env bats
# shellcheck disable=SC2154 # start_server sets socket and server
# This suite runs on both engines.
load bank

# as UID ARGUMENT...
as() {
	[[ -e ${socket%/*}/corehour ]] || cp "$COREHOUR" "${socket%/*}"
	setpriv --reuid "$1" --regid "$1" --clear-groups "${socket%/*}/corehour" --config /dev/null "${@:2}"
}

@test "the server gives the same output as the store" {
	quietly import "$SACCT"
	quietly project import "$SLURM/sacctmgr-dump.cfg"
	quietly bank deposit science 10 --since 2026 --recharge
	start_server
	for words in "report --by month,project --top 1" "jobs -o all --json" "project list" "bank deposits --csv" "import --list" \
		"report --waste" "jobs --last 3" "bank statement science --by day --until 2199" "cluster list" "share --at 2027 --capacity 8" \
		"report --by node --sort queued_p90_hours --fiscal-year 2026 --compare previous" \
		"share simulate" "rate list" "limit list" "bank check" "job 2 --csv --fields node,cpu_eff"; do
		read -ra words <<<"$words"
		same "$(TZ=Asia/Tokyo corehour "${words[@]}" 2>&1)" "$(TZ=Asia/Tokyo corehour --db "$COREHOUR_DB" "${words[@]}" 2>&1)"
	done
	fails 2 'there is no field "x"' report -o x
	fails 1 "Address already in use" serve --socket "$socket"
}

@test "it speaks HTTP" {
	quietly project add physics --member alice
	start_server
	get() { curl -s --unix-socket "$socket" -w ' %{http_code}' "${@:2}" "http://localhost/api/v1/$1" | xargs; }
	same "$(get 'admit?user=alice&project=physics' -H 'Accept: text/plain')" "physics 200"
	same "$(get 'admit?user=bob&project=physics' -o /dev/null)" 409
	same "$(get 'bank-deposit?project=physics&amount=1' -o /dev/null)" 405
	same "$(get import -X POST -o /dev/null) $(get 'report?x' -o /dev/null)" "400 400"
	same "$(curl -s --unix-socket "$socket" http://localhost/api/v1/project-list | jq -r '.[0].members')" alice
}

@test "a user reads their own, and cannot move credits" {
	((EUID == 0)) || skip "acting as other users needs root"
	user=$(id -un 1)
	log corehour.conf '[server]' "schedulers = $(id -un 2)"
	quietly project add physics --member "$user,alice"
	quietly project add chem
	quietly bank deposit physics 100 --since 2025
	record 1 physics 2025-02-01 10 1
	sed "s/^1|alice/2|$user/" run | quietly import -
	start_server
	same "$(as 1 balance --csv -n -o project,balance) $(as 1 jobs --csv -n -o jobid)" "physics,80.000000 2"
	same "$(as 1 bank statement physics --csv -n -o kind,job | xargs)" "opening, deposit, usage, charge,2 closing,"
	as 1 admit --user "$user" --project physics
	for words in "bank deposit physics 1" "bank refund --job 2" "bank hold --job 3 --user $user" "project set physics --member x" \
		"rate set --per-core-hour 0" "balance chem" "admit --user $user --project chem --group chem" "admit --user alice" "import --undo"; do
		read -ra words <<<"$words"
		run -4 as 1 "${words[@]}"
	done
	as 2 bank hold --job 3 --user alice --project physics --time 1:00:00
	run -4 as 2 bank deposit physics 1
	same "$(standing physics)" 20,1,79
	rm "${socket%/*}/corehour"
}

@test "with warn_only, a quote does not show a project's funds to somebody outside it" {
	((EUID == 0)) || skip "acting as other users needs root"
	log corehour.conf '[bank]' 'warn_only = true'
	quietly project add physics --member "$(id -un 2)"
	quietly bank deposit physics 777
	start_server
	run -0 as 2 bank quote --user "$(id -un 2)" --project physics --time 1:00:00
	[[ $output == *777* ]]
	for time in 1:00:00 9999:00:00; do
		run -0 as 1 bank quote --user "$(id -un 1)" --project physics --time $time
		[[ $output != *777* ]]
	done
	rm "${socket%/*}/corehour"
}

@test "a hook gets an answer when the server is hung or gone" {
	start_server
	kill -STOP "$server"
	run --separate-stderr -0 timeout 20 "$COREHOUR" --config corehour.conf admit --user alice --project x --hook
	same "$output" $'\t'
	log corehour.conf '[hooks]' 'on_failure = refuse'
	fails 4 "not answering" bank hold --job 1 --user alice --hook --server unix:gone
	log corehour.conf '[hooks]' 'on_failure = refuse' '[bank]' 'warn_only = true'
	fails 0 "no answer" admit --user alice --hook --server unix:gone
	fails 1 "no answer from the server at unix:gone" balance --server unix:gone
}

race_for_ten_holds() {
	local racers=() won=0 job
	quietly project add physics --member alice
	quietly bank deposit physics 10
	for job in {1..50}; do
		quietly bank hold --job "$job" --user alice --project physics --time 1:00:00 3>&- &
		racers+=($!)
	done
	for job in "${racers[@]}"; do
		if wait "$job"; then won=$((won + 1)); else same $? 4; fi
	done
	same "$won $(standing)" "10 0,10,0"
}

@test "50 processes racing for 10 holds get 10, on the file" { race_for_ten_holds; }

@test "50 processes racing for 10 holds get 10, through the server" {
	start_server
	race_for_ten_holds
}

@test "random operations with repeats, reordering and kills lose nothing" {
	python3 "$BATS_TEST_DIRNAME/random_bank.py" "$COREHOUR" 1
}

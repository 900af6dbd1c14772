# Shared by the suites for projects, the bank and the server.
# shellcheck disable=SC2034,SC2119,SC2120 # the suites use the variables and give the options
# shellcheck source=tests/cli/history.bash
source "$BATS_TEST_DIRNAME/history.bash"

quietly() { corehour "$@" >/dev/null 2>>messages; }

# rows FIELDS COMMAND...: on one line, with the zeros after a point dropped.
rows() { corehour "${@:2}" --csv --noheader --fields "$1" 2>>messages | sed -E 's/(\.[0-9]*[1-9])0+\b/\1/g; s/\.000000//g' | paste -sd ' '; }

# spent, held, balance
standing() { rows spent,held,balance balance "$@"; }

books_are_sound() { same "$(rows status bank check)" "ok ok ok ok"; }

# record ID PROJECT START HOURS CORES [STATE]: imports a run of alice's.
record() {
	local start
	start=$(date -d "$3" +%s)
	log run 'JobID|User|Group|Account|State|Submit|Start|End|NCPUS' \
		"$1|alice|staff|$2|${6:-COMPLETED}|$start|$start|$((start + $4 * 3600))|$5"
	quietly import run
}

physics() { quietly project add physics --member alice; }

hold() { corehour bank hold --user alice --project physics --job "$@"; }

# start_server OPTION...: sets $socket, and $url where it listens on a port too.
start_server() {
	socket=$(mktemp -d)/socket
	chmod 755 "${socket%/*}"
	restart_server "$@"
}

restart_server() {
	: >server.log
	"$COREHOUR" --config corehour.conf serve --socket "$socket" "$@" 2>>server.log 3>&- &
	server=$!
	until grep -q listening server.log; do kill -0 "$server" || return; sleep 0.05; done
	url=$(grep -o 'http://[^ ]*' server.log) || true
	export COREHOUR_SERVER=unix:$socket
}

teardown() {
	[[ -z ${others:-} ]] || kill "${others[@]}" || true
	[[ -n ${server:-} ]] || return 0
	kill -CONT "$server"
	kill "$server"
	wait "$server"
	rmdir "${socket%/*}"
}

# Shared by the suites of `corehour agent`.
# shellcheck source=tests/cli/bank.bash
source "$BATS_TEST_DIRNAME/bank.bash"
# shellcheck source=tests/support/watching.bash
source "$BATS_TEST_DIRNAME/../support/watching.bash"

# Each suite's OURS names users that no account and no other suite has, since an agent samples the whole machine.
usage_of_ours() { rows user,processes,cpu_seconds procs --by user --sort user "${OURS[@]}" "$@"; }
agents() { rows "$1" agent list "${@:2}"; }
agents_are() { same "$(agents "$1")" "$2"; }
waiting() { find state -name 'batch-*' | wc -l; }
are_waiting() { (($(waiting) >= $1)); }

kill_server() {
	kill -KILL "$server"
	wait "$server" 2>/dev/null || true
}

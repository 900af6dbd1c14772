# What the suites of `corehour job` share.
# shellcheck shell=bash
# shellcheck disable=SC2154 # bats sets $output, $stderr and $status

bats_require_minimum_version 1.5.0

# eventually CMD...: retries for up to WAIT_SECONDS seconds (default 40).
eventually() {
	local deadline=$((SECONDS + ${WAIT_SECONDS:-40}))
		until "$@" 2>"$BATS_TEST_TMPDIR/last-try"; do
		((SECONDS < deadline)) || { echo "never true: $*" | cat - "$BATS_TEST_TMPDIR/last-try" >&2 && return 1; }
		sleep 0.2
	done
}

# holds EXPRESSION: jq's expression is true of $output. near(x) allows 10%.
holds() {
	jq -e "def near(\$x): . != null and . >= 0.9 * \$x and . <= 1.1 * \$x; def MiB: . * 1048576; $1" \
		<<<"$output" >/dev/null || { echo "not true: $1" >&2 && echo "$output" >&2 && return 1; }
}

# says WORDS: they are in $output, however its lines were broken.
says() {
	[[ $(tr -s '\n ' ' ' <<<"$output") == *"$1"* ]] || { echo "not said: $1" >&2 && echo "$output" >&2 && return 1; }
}

# one_sentence STATUS WORDS: the last `run --separate-stderr` failed with one line and nothing else.
one_sentence() {
	[[ $status == "$1" && -z $output && $stderr == "corehour: "*"$2"* && $stderr != *$'\n'* ]] ||
		{ echo "status $status: $stderr" >&2 && return 1; }
}

has_lines() { [[ -e $2 && $(wc -l <"$2") -ge $1 ]]; }

# A terminal of the test's own.
terminal() { tmux -u -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@" 3>&-; }
screen_has() { output=$(terminal capture-pane -p) && grep -Eq -- "$1" <<<"$output"; }
shows() { eventually screen_has "$1" || { echo "$output" >&2 && return 1; }; }
close_terminal() { terminal kill-server 2>/dev/null || true; }

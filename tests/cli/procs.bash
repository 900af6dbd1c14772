# Shared by the suites for procs and expire.
# shellcheck disable=SC2034 # the suites use the variables
load history

PACCT=$ROOT/tests/data/pacct-v3/pacct

# pacct FILE LINE...: see make-pacct; LAYOUT names the version.
pacct() {
	mkdir -p "$(dirname "$1")"
	printf '%s\n' "${@:2}" | "$ROOT/tests/helpers/make-pacct" "${LAYOUT:-v3}" >"$1"
}

# records FILE FIRST COUNT
records() { dd if="$1" bs=64 skip="$2" count="$3" status=none; }

usage() { csv procs processes,cpu_seconds "$@"; }

# by DIMENSIONS OPTION...
by() { csv procs "$1,processes,cpu_seconds" --by "$1" --sort "${1%%,*}" "${@:2}"; }

# Alice has jobs 1 and 2 on n1, at once from 11:00 to 12:00. Bob's job 3 is stopped at 12:00 on n1 and n2.
make_site() {
	log passwd alice:x:61001:100 bob:x:61002:100
	log jobs.psv 'JobID|JobName|User|Account|Cluster|Partition|State|Submit|Start|End|AllocCPUS|NodeList' \
		'1|a|alice|physics|c|big|COMPLETED|2025-03-01T09:00:00|2025-03-01T10:00:00|2025-03-01T12:00:00|2|n1' \
		'2|b|alice|chem|c|small|COMPLETED|2025-03-01T09:00:00|2025-03-01T11:00:00|2025-03-01T13:00:00|2|n1' \
		'3|c|bob|chem|c|big|TIMEOUT|2025-03-01T09:00:00|2025-03-01T10:00:00|2025-03-01T12:00:00|4|n[1-2]'
	pacct hosts/n1/pacct 'early 61001 2025-03-01T09:00:00 10 1' 'sed 61001 2025-03-01T10:10:00 1 0.5' \
		'sed 61001 2025-03-01T10:11:00 1 0.5' 'sed 61001 2025-03-01T11:30:00 1 0.25' \
		'vasp 61001 2025-03-01T10:00:00 7200 64' 'lmp 61002 2025-03-01T10:00:00 7230 32 9' \
		'sed 61001 2025-03-01T12:30:00 1 0.5' 'sed 61001 2025-03-01T14:00:00 1 0.5' 'tmux 61002 2025-03-01T11:00:00 14400 2'
	pacct hosts/N2.example.org/pacct 'intruder 61001 2025-03-01T10:30:00 60 16' 'lmp 61002 2025-03-01T10:00:00 7200 8'
	pacct hosts/login/pacct 'matlab 61002 2025-03-01T10:30:00 60 4'
}

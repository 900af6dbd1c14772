# What the suites of `corehour sync` on a real scheduler share. The tests of a file follow one story.
# shellcheck shell=bash

# shellcheck source=tests/lab/suite.bash
source "${BASH_SOURCE[0]%/*}/suite.bash"

setup() {
	need_lab
	store=$LAB/store.db
	# The labs' machine has the commands of both, and those of the one that is not running are slow to fail.
	printf '[corehour]\nscheduler = %s\n' "$(basename "$LAB_SCRIPT" -lab)" >"$LAB/corehour.conf"
}

teardown_file() { stop_lab; }

corehour() { as root corehour --db "$store" --config "$LAB/corehour.conf" "$@"; }

# csv COMMAND FIELDS OPTION...: the rows on one line, separated by blanks.
csv() { corehour "$1" --csv --noheader --fields "$2" "${@:3}" 2>/dev/null | paste -sd ' '; }

same() { [[ $1 == "$2" ]] || { printf 'found:  %s\nwanted: %s\n' "$1" "$2" >&2 && false; }; }

# syncs_to ROWS FIELDS OPTION...: after a pass, `jobs` lists just those runs.
syncs_to() { corehour sync >/dev/null && same "$(csv jobs "$2" -X "${@:3}")" "$1"; }

# A job's script that lasts until the file `go.NAME` exists in its owner's home.
until_go() { echo "until [ -e \$HOME/go.$1 ]; do sleep 0.2; done"; }

# Shared by the suites for import, report and jobs.
# shellcheck disable=SC2034 # the suites use the variables
bats_require_minimum_version 1.5.0

ROOT=$BATS_TEST_DIRNAME/../..
PATH=$ROOT/tests/helpers/no-scheduler:$PATH
SLURM=$ROOT/tests/data/slurm-22.05
WRITTEN=$ROOT/tests/data/written
SACCT=$ROOT/examples/logs/slurm-sacct.psv
PBS=$ROOT/examples/logs/openpbs-accounting
GRID_ENGINE=$ROOT/examples/logs/gridengine-accounting

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export TZ=UTC LC_ALL=C COREHOUR_DB
	use_new_store store
	touch corehour.conf
}

postgres() { "$ROOT/tests/helpers/postgres" "$@"; }

# new_store NAME: prints where an empty store is. Under `tests/helpers/postgres run` that is a schema.
new_store() {
	local schema=test_${BATS_TEST_NUMBER}_$1
	[[ -n ${POSTGRES_URL:-} ]] || { rm -f "$1".db* && echo "$PWD/$1.db" && return; }
	postgres psql "$POSTGRES_URL" -c "SET client_min_messages = error; DROP SCHEMA IF EXISTS $schema CASCADE; CREATE SCHEMA $schema"
	echo "$POSTGRES_URL&options=-csearch_path%3D$schema"
}

use_new_store() { COREHOUR_DB=$(new_store "$1"); }

# sql STATEMENTS: on the store, behind corehour's back.
sql() {
	if [[ $COREHOUR_DB == postgresql:* ]]; then postgres psql "$COREHOUR_DB" <<<"$1"; else sqlite3 "$COREHOUR_DB" "$1"; fi
}

clock_library() { echo /usr/lib*/{*/,}faketime/libfaketimeMT.so.1 | tr ' ' '\n' | grep -v '\*' | head -1; }

only_on_sqlite() { [[ -z ${POSTGRES_URL:-} ]] || skip "${1:-it is about the SQLite file}"; }

corehour() { "$COREHOUR" --config corehour.conf "$@"; }

# csv COMMAND FIELDS OPTION...: the rows on one line, separated by blanks.
csv() { corehour "$1" --csv --noheader --fields "$2" "${@:3}" 2>>messages | paste -sd ' '; }

totals() { csv report jobs,core_seconds "$@"; }

# Every stored figure, to compare two stores.
everything() { corehour jobs --csv -o all "$@" && corehour report --csv --by day,cluster,user,account "$@" 2>/dev/null; }

same() {
	[[ $1 == "$2" ]] || { printf 'found:  %s\nwanted: %s\n' "$1" "$2" >&2 && false; }
}

# fails STATUS WORDS ARGUMENT...: the command ends with that status, and says those words.
# shellcheck disable=SC2154 # bats sets status and output
fails() {
	run corehour "${@:3}"
	same "$status" "$1"
	[[ $output == *"$2"* ]] || same "$output" "...$2..."
}

said() { grep -qF -- "$1" messages || same "$(cat messages)" "...$1..."; }

# log NAME LINE...
log() { printf '%s\n' "${@:2}" >"$1"; }

# jobcomp_line ID NAME START END [WORKDIR]
jobcomp_line() {
	echo "JobId=$1 UserId=alice(1) GroupId=g(1) Name=$2 JobState=COMPLETED Partition=p TimeLimit=10 StartTime=$3" \
		"EndTime=$4 NodeList=n1 NodeCnt=1 ProcCnt=2 WorkDir=${5:-/w} ReservationName= Tres=cpu=2 Account=phys" \
		"QOS=normal WcKey= Cluster=c SubmitTime=$3 EligibleTime=$3 DerivedExitCode=0:0 ExitCode=0:0 "
}

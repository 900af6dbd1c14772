# Shared by the suites for renames and `user erase`.
# shellcheck source=tests/cli/share.bash
source "$BATS_TEST_DIRNAME/share.bash"

COLUMNS_OF_JOBS='JobID|JobName|User|UID|Group|GID|Account|Cluster|State|Submit|Start|End|NCPUS|NodeList|WorkDir|Comment'

# job ID NAME USER ACCOUNT DAY [STATE]: a row of two cores for an hour. A user's uid follows from their name.
job() {
	local uid owner='||||'
	uid=$(uid_of "$3")
	[[ -z $3 ]] || owner="$3|$uid|$3|$uid|"
	echo "$1|$2|$owner$4|c|${6:-COMPLETED}|$5T10:00:00|$5T10:00:00|$5T11:00:00|2|n1|${3:+/home/$3/$2}|${3:+on $2}"
}
uid_of() { case $1 in zelda) echo 61001 ;; zhyrule) echo 61003 ;; *) echo 61002 ;; esac }

# Zelda has a plain job with a step, an array task, a requeued job and one in her own project. Bob has one job.
# She also has processes, a job series, settings, a token, a hold, a refund and a moved job.
site() {
	log corehour.conf '[corehour]' 'cluster = c'
	log passwd zelda:x:61001:100 bob:x:61002:100 zhyrule:x:61003:100
	log jobs.psv "$COLUMNS_OF_JOBS" "$(job 1 triforce zelda lab 2025-03-01)" "$(job 1.0 ocarina '' lab 2025-03-01)" \
		"$(job 2_1 triforce zelda lab 2025-03-02)" "$(job 3 triforce zelda lab 2025-03-03 REQUEUED)" \
		"$(job 3 triforce zelda lab 2025-03-04)" "$(job 4 triforce zelda zelda 2025-03-05)" "$(job 5 plain bob lab 2025-03-20)"
	mkdir -p hosts/n1
	printf '%s\n' 'ganon 61001 2025-03-01T10:10:00 1 0.5' 'ganon 61001 2025-03-01T10:11:00 1 0.5' \
		'epona 61001 2025-03-01T10:12:00 8 4' 'sed 61002 2025-03-01T10:30:00 4 2' | "$ROOT/tests/helpers/make-pacct" >hosts/n1/pacct
	quietly project add lab --member bob --manager zelda --default-for zelda --share 3
	quietly project add zelda --member zelda --parent lab
	quietly bank deposit lab 100 --since 2025-01-01 --id grant-zelda --note "for Zelda Hyrule"
	quietly bank deposit zelda 50 --since 2025-01-01 --id own
	quietly limit set --project lab --user zelda --max-cores 8
	quietly user set zelda --full-name "Zelda Hyrule" --email princess@castle.example --attr dept=physics --attr badge=B778899
	quietly user set bob --attr dept=physics
	quietly project set lab --attr pi=zelda --description "the lab of Zelda Hyrule"
	import_all
	local start=1740823200
	"$ROOT/tests/helpers/make-samples" n1 $start $((start + 120)) "id=1,user=zelda,uid=61001,from=$start,until=$((start + 3600))" |
		sed 's/"cluster": "[a-z]*"/"cluster": "c"/' | "$HELPERS/take-samples" "$COREHOUR_DB"
	quietly token create --user zelda
	quietly bank hold --user zelda --project lab --job 9 --cores 2 --time 1:00:00
	quietly bank refund --job 2_1 --note "zelda asked"
	quietly bank reassign --job 4 lab
}

import_all() { quietly import --force --passwd-file passwd jobs.psv hosts; }

# All that must stay as it is, whatever anybody is called.
figures() {
	totals
	rows processes,cpu_seconds procs
	rows deposited,spent,held,balance balance | tr ' ' '\n' | sort
	sql 'SELECT id, time, source, target, amount FROM journal ORDER BY id'
}

store_is_sound() {
	[[ $(rows status bank check) != *failed* && $(rows status db check) == ok*ok ]]
}

by_user() { rows user,jobs report --by user --sort user "$@"; }

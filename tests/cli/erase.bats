#!/usr/bin/env bats
# `user erase`.
# This suite runs on both engines.
# shellcheck disable=SC2154 # start_server sets $socket
load renames

SECRETS='zelda|hyrule|princess|castle|triforce|ocarina|ganon|epona|B778899|masterkey'

# Prints the secrets in the store's files, or on PostgreSQL in its rows, and in its compressed blocks.
leaks() {
	local copy=$COREHOUR_DB
	if [[ $COREHOUR_DB == postgresql:* ]]; then
		copy=$(mktemp -u -p .)
		quietly db backup "$copy"
		sql "DELETE FROM copies WHERE location LIKE '%${copy#./}'"
	fi
	{
		cat "$copy"*
		sqlite3 "$copy" 'SELECT hex(detail) || hex(sums) FROM proc_blocks' |
			python3 -c 'import sys; sys.stdout.buffer.write(bytes.fromhex(sys.stdin.read()))' | zstd -dc
	} | { grep -aoiE "$SECRETS" || true; } | tr '[:upper:]' '[:lower:]' | sort -u | xargs
}

@test "nothing of an erased person is left or comes back, and every figure holds" {
	site
	log renamed.psv "$COLUMNS_OF_JOBS" "$(job 7 triforce zhyrule lab 2025-03-06)" "$(job 1.1 ocarina '' lab 2025-03-01)"
	cp renamed.psv of-zelda.psv
	quietly import of-zelda.psv
	quietly user rename zhyrule zelda
	before=$(figures)
	same "$(leaks)" "b778899 castle epona ganon hyrule ocarina princess triforce zelda"
	fails 4 "cannot be undone" user erase zhyrule
	[[ $output == *"zelda, zhyrule"* && $output == *"61001, 61003"* ]]
	same "$(by_user)" "bob,1 zelda,6"

	# A server keeps the store open, so the write-ahead log is not simply removed at the end.
	start_server
	same "$(rows status,what,detail user erase zelda --yes | cut -d' ' -f1)" erased,pseudonym,erased-2
	same "$(leaks)" ""
	unset COREHOUR_SERVER
	same "$(figures)" "$before"
	same "$(by_user) $(rows name,jobs report --by name --sort name)" "bob,1 erased-2,6 erased-2,6 plain,1"
	same "$(rows user,command,job procs --by user,command,job --sort user)" "bob,sed, erased-2,(erased),1"
	same "$(rows user.dept,jobs report --by user.dept) $(by_user --user zelda)$(by_user --user 61001)" "physics,7 "
	same "$(sql 'SELECT DISTINCT "user" FROM journal WHERE "user" IS NOT NULL ORDER BY 1' | xargs)" "bob erased-2 erased-2-2"
	run ! sql "UPDATE journal SET note = 'x'"

	import_all
	quietly import --force hosts of-zelda.psv
	cut -d'|' -f1,2,8- jobs.psv >ownerless.psv
	quietly import --force ownerless.psv
	quietly bank deposit lab 100 --since 2025-01-01 --id grant-zelda
	quietly bank deposit zelda 50 --since 2025-01-01 --id own
	same "$(figures)" "$before"
	same "$(leaks)" ""
	store_is_sound
}

@test "an undo, an archive, an agent or a command does not bring them back" {
	site
	as_zelda() { COREHOUR_TOKEN=$token corehour "$@"; }
	log more.psv "$COLUMNS_OF_JOBS" "$(job 1.1 ocarina '' lab 2025-03-01)"
	quietly import more.psv
	quietly expire --older-than 2025-03-01T10:59:00 --archive procs.zst
	token=$(corehour token create --user zelda 2>/dev/null)
	start_server
	as_zelda run -- true masterkey 2>>messages
	unset COREHOUR_SERVER
	quietly user erase zelda --yes
	quietly import --undo
	same "$(leaks)" ""

	before=$(figures)
	quietly import procs.zst
	same "$(rows command procs --list | xargs -n1 | sort | xargs)" "(erased) (erased) (erased) sed"
	start=1740823320
	"$ROOT/tests/helpers/make-samples" n1 $start $((start + 60)) "id=1,user=zelda,uid=61001,from=$start,until=$((start + 3600))" |
		sed 's/"cluster": "[a-z]*"/"cluster": "c"/' | "$HELPERS/take-samples" "$COREHOUR_DB"
	same "$(sql 'SELECT DISTINCT uid FROM tracks')" 4200000001
	same "$(figures)$(leaks)" "$before"
	store_is_sound

	token=$(corehour token create --user erased-1 2>/dev/null)
	as_zelda whoami --server "unix:$socket" 2>messages || true
	said "under a pseudonym"
}

@test "it names the archives and backups that have the person, and what others share stays" {
	site
	quietly project set zelda --member bob
	quietly expire --older-than 2025-03-10 --archive early.zst
	quietly expire --older-than 2025-04-01 --archive late.zst
	quietly db backup before.db
	quietly db copy "$COREHOUR_DB" moved.db
	elsewhere() { corehour user erase zelda --csv "$@" 2>>messages | sed -nE 's|^still in,([a-z ]*),.*/([a-z.]*),.*|\1:\2|p' | xargs; }
	same "$(elsewhere --yes)" "archive:early.zst backup:before.db copy:moved.db"
	said "scheduler's own logs"
	quietly db backup after.db
	same "$(elsewhere)" "archive:early.zst backup:before.db copy:moved.db"
	[[ $(corehour user erase zelda --db moved.db 2>&1) == *"project shared with others"*"earlier store"* ]]
	same "$(rows project project list)" "lab zelda"

	before=$(figures)
	quietly import early.zst
	same "$(figures) $(rows jobstep,name jobs -j 1)" "$before 1,erased-1 1.0,erased-1"
	fails 1 "has been erased" user rename bob zelda
	fails 1 "there is no user" user erase nobody --yes

	quietly user erase zelda --yes --forget
	log later.psv "$COLUMNS_OF_JOBS" "$(job 6 more zelda lab "$(date -d tomorrow +%F)")"
	quietly import later.psv jobs.psv
	same "$(by_user)" "bob,1 erased-1,5 zelda,1"
}

@test "an accounting file is recognised when the uid has another name, or is shared and has none" {
	site
	log other.psv 'JobID|User|UID|Cluster|State|Start|End|NCPUS' '1|carol|61001|far|COMPLETED|2025-05-01T10:00:00|2025-05-01T11:00:00|1'
	quietly import other.psv
	before=$(figures)
	[[ $(corehour user erase zelda --yes 2>&1) == *"uid shared with others"*61001* ]]
	log passwd newcomer:x:61001:100 bob:x:61002:100
	quietly import --force --passwd-file passwd hosts
	log passwd bob:x:61002:100
	quietly import --force --passwd-file passwd hosts
	same "$(figures)$(leaks) $(rows user,uid jobs --cluster far)" "$before carol,61001"
}

@test "closed months keep their names through renames, and every line and amount through an erasure" {
	site
	log more.psv "$COLUMNS_OF_JOBS" "$(job 7 triforce zhyrule lab 2025-03-06)"
	quietly import more.psv
	quietly bank fee lab 5 --note "storage of Zelda Hyrule" --date 2025-03-15
	quietly bank close 2025-03
	closed() {
		rm -rf pages
		corehour invoice 2025-03 --html pages >/dev/null
		corehour invoice 2025-03 --csv
		corehour bank statement lab --since 2025-03 --until 2025-04 --by user --csv
		cat pages/*
	} 2>>messages
	# Each line, with a ? for whatever may have been the person's, in an order that no name decides.
	but_for_names() { sed -E 's/erased-[0-9]+(-[0-9]+)?|Zelda Hyrule|zelda|zhyrule/?/g' | sort; }
	before=$(closed)
	users=$(sql 'SELECT invoice, place, amount, cents FROM invoice_users ORDER BY 1, 2')
	quietly user rename zhyrule zelda
	quietly project rename lab astro
	same "$(closed)" "$before"

	quietly user erase zelda --yes
	diff <(closed | but_for_names) <(but_for_names <<<"$before")
	same "$(sql 'SELECT invoice, place, amount, cents FROM invoice_users ORDER BY 1, 2')" "$users"
	same "$(rows user bank statement lab --since 2025-03 --until 2025-04 --by user | xargs -n1 | grep erased | sort | xargs)" \
		"erased-3 erased-3-2"
	same "$(leaks)" ""
	store_is_sound
}

@test "a name that is also a word, a number or a department leaves other texts and invoice numbers alone" {
	log corehour.conf '[corehour]' 'cluster = c'
	log jobs.psv 'JobID|User|Account|Cluster|State|Start|End|NCPUS'
	for user in ai storage 2025 nih physics lab quota bob irc; do
		echo "$((++id))|$user|lab|c|COMPLETED|2025-03-02T10:00:00|2025-03-02T11:00:00|1" >>jobs.psv
	done
	quietly project add lab --description "AI lab of physics" --attr grant=NIH-2025-7 --attr pi=ai
	quietly project add storage
	quietly bank postpaid lab --since 2025-01-01
	quietly user set bob --attr dept=Physics
	quietly import jobs.psv
	fee=(bank fee lab 5 --note "storage quota of 2025" --date 2025-03-15 --id storage-2025-03)
	fee_id=$(rows id "${fee[@]}")
	quietly bank close 2025-03
	quietly project rename lab astro
	bills() { rows invoice,project,amount,description,project.grant invoice 2025-03 && rows project,description project list; }
	before=$(bills)

	# The full name of Debian's user irc is ircd.
	quietly user rename irc bob
	[[ $(getent passwd irc) != *:ircd:* || $(rows what,detail user erase bob) == *address,ircd* ]]
	same "$(corehour user erase storage --csv 2>>messages | grep ,text,)" "stays,text,,storage quota of 2025"
	same "$(corehour user erase quota --csv 2>>messages | grep ,text,)" "to be erased,text,,storage quota of 2025"
	for user in ai storage 2025 nih physics lab; do quietly user erase $user --yes; done
	quietly user erase quota --yes --texts none
	same "$(bills) $(rows project.pi invoice 2025-03)" "$before erased-3 erased-3"
	same "$(by_user | xargs -n1 | grep -v ^erased-)" bob,2

	# Later settings are treated in the same way, and an id with such a word is still known.
	quietly user set carol --attr dept=physics --attr area=ai --attr supervisor=ai
	same "$(rows dept,area,supervisor user show carol) $(rows id "${fee[@]}")" "physics,ai,erased-3 $fee_id"
	quietly bank void storage-2025-03
	quietly user erase quota --yes --texts all
	[[ $(rows note invoice 2025-03) == *"storage erased-"*" of 2025" ]]
	store_is_sound
}

#!/usr/bin/env bats
# `db copy`, `db backup`, `db check` and `db rebuild`.
# This suite runs on both engines.
load bank

site() {
	"$ROOT/examples/make-sacct-log" 3000 2>/dev/null >year.psv
	quietly import year.psv
	quietly project add physics --member alice
	quietly bank deposit physics 100 --since 2025
	record 9000001 physics 2025-02-01 10 1
	record 9000002 physics 2025-03-01 5 2
}

statuses() { rows status db check "$@" | tr ' ' '\n' | sort -u | xargs; }

answers() {
	everything | cksum
	corehour bank statement physics --since 2025-03 --until 2026 --csv
	corehour import --list --csv
	standing physics
}

@test "a copy answers as its source does, and goes on with the same ids" {
	site
	quietly token create --user alice
	quietly token create --user bob
	quietly token revoke 2
	before=$(answers)
	[[ $(corehour db copy "$COREHOUR_DB" there.db --csv 2>messages) == *$'\nruns,3002\n'* ]]
	said "every row was read back"
	use_new_store copy
	quietly db copy there.db "$COREHOUR_DB"
	same "$(answers)" "$before"
	quietly token create --user carol
	same "$(rows id token list)" "1 3"
	record 9000003 physics 2025-04-01 1 1
	same "$(standing physics) $(statuses)" "21,0,79 ok"
	books_are_sound
	run ! sql 'DELETE FROM journal'
}

@test "a copy goes only into an empty store" {
	site
	quietly project add chem --db other.db
	fails 1 "is not empty" db copy other.db "$COREHOUR_DB"
	fails 1 "is not empty" db copy "$COREHOUR_DB" "$COREHOUR_DB"
	fails 1 "there is no store at missing.db" db copy missing.db new.db
	fails 2 "and then the new one" db copy other.db
	[[ ! -e new.db ]]
	same "$(rows project project list)" physics
}

@test "a copy that reads back differently is not kept" {
	site
	quietly project add chem --db bent.db
	sqlite3 bent.db "DELETE FROM projects; CREATE TRIGGER bend AFTER INSERT ON charges BEGIN UPDATE charges SET amount = amount + 1; END"
	fails 1 "the table charges reads back differently" db copy "$COREHOUR_DB" bent.db
	same "$(sqlite3 bent.db 'SELECT count(*) FROM accounts')" 0
}

@test "a backup of a store that is being written to is whole, and overwrites nothing" {
	site
	for job in {1..30}; do quietly bank charge --job "$job" --user alice --project physics --cores 1 --elapsed 1:00:00; done 3>&- &
	for round in 1 2 3; do corehour db backup "$round.db"; done
	wait $!
	same "$(echo [123].db*)" "1.db 2.db 3.db"
	same "$(stat -c %a 1.db)" 600
	for round in 1 2 3; do
		same "$(statuses --db "$round.db") $(totals --db "$round.db")" "ok $(totals)"
		COREHOUR_DB=$round.db books_are_sound
	done
	fails 1 "1.db exists" db backup 1.db
	fails 1 "No such file" db backup nowhere/1.db
}

@test "a backup before an upgrade keeps the old format" {
	only_on_sqlite
	gunzip <"$ROOT/tests/data/stores/format-10.db.gz" >store.db
	corehour db backup old.db
	same "$(sql 'PRAGMA user_version') $(sqlite3 old.db 'PRAGMA user_version')" "10 10"
	sqlite3 other.db 'CREATE TABLE notes (text)'
	fails 1 "no store of corehour's" db backup --db other.db new.db
	same "$(echo new.db*)" 'new.db*'
}

@test "check finds wrong sums, and rebuild mends them and leaves the rest" {
	site
	before=$(answers)
	same "$(statuses)" ok
	sql "DELETE FROM days WHERE day = $(($(date -d 2025-02-01 +%s) / 86400)); UPDATE first_entries SET entry = 99"
	fails 1 "first on 2025-02-01" db check
	same "$(corehour db check --csv -n 2>/dev/null | grep -c ,failed,)" 2
	quietly db rebuild
	same "$(statuses)" ok
	same "$(answers)" "$before"
	# This is the time in the queue of an undated run, but with an end before all time.
	local damaged="x'03000005'"
	[[ -z ${POSTGRES_URL-} ]] || damaged="decode('03000005', 'hex')"
	sql "INSERT INTO days (level, day, part, sums) VALUES (3, -1, 9, $damaged)"
	fails 1 "db rebuild" report --fields queued_p50_hours
	sql "UPDATE days SET sums = 'junk'"
	fails 1 "db rebuild" db check
	quietly db rebuild
	same "$(answers)" "$before"
	books_are_sound
}

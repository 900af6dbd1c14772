#!/usr/bin/env bats
# Stores that earlier formats wrote must open whole. The files in data/stores never change.
load bank

STORES=$ROOT/tests/data/stores

thaw() { gunzip <"$STORES/$1.db.gz" >store.db; }

# matches NAME COMMAND...: asks for the frozen answer's own columns.
matches() { same "$(corehour "${@:2}" --csv --fields "$(head -1 "$STORES/$1.csv")" 2>/dev/null)" "$(cat "$STORES/$1.csv")"; }

@test "format 1: runs and sums" {
	thaw format-1
	same "$(csv report cluster,jobs,core_seconds --by cluster)" "pbs,94,1267 lab,29,319"
	corehour import --undo
	quietly project add chem
	quietly bank deposit chem 1 --since 2026 --recharge
	same "$(totals) $(rows spent balance)" "29,319 0.019167"
}

@test "format 3: projects and the bank too" {
	thaw format-3
	matches jobs jobs
	matches report report --by day,cluster,user
	matches projects project list
	matches limits limit list
	matches rates rate list
	matches statement bank statement science --until 2199
	books_are_sound
	quietly bank deposit science 10 --since 2026 --id grant
	matches balance balance
}

@test "format 5: a synced queue, an applied order and tokens too" {
	thaw format-5
	matches share share --half-life 0
	matches tokens token list
	[[ $(corehour share why 60 2>&1) == *"reason is: a hold."* ]]
	same "$(sqlite3 store.db 'SELECT count(*) FROM places')" 36
	same "$(csv report idle_gpu_hours --cluster c)" 20
	books_are_sound
	start_server
	same "$(COREHOUR_TOKEN=$(<"$STORES/worthless-token") corehour whoami --csv -n)" alice,user,token
}

@test "an older store gets sums by month and by kind, and its runs are known again as they are" {
	local format by
	for format in 1 3 5; do
		rm -f store.db*
		thaw "format-$format"
		for by in month name state size; do
			same "$(corehour report --csv -n --by "$by" -o jobs,core_seconds 2>/dev/null |
				awk -F, '{ jobs += $1; used += $2 } END { printf "%d,%.3f", jobs, used }')" \
				"$(totals | awk -F, '{ printf "%d,%.3f", $1, $2 }')"
		done
		corehour db check
	done
	rm store.db*
	thaw format-1
	same "$(corehour import "$SACCT" --csv -n | cut -d, -f1,2)" 0,0
}

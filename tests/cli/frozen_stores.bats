#!/usr/bin/env bats
# Stores, archives and recordings that earlier formats wrote must open whole. The files in data/stores never change.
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

@test "format 10: processes, agents, histories, commands and what has expired, with its archive" {
	thaw format-10
	same "$(csv report jobs,core_seconds,cpu_hours,gpu_eff)" 2,21600,2,0.5
	same "$(csv procs host,job,command,processes,cpu_seconds,failures --by host,job,command)" \
		'n1,1,sim,1,5120,0 n1,2,lmp,1,1280,0 n1,1,sed,2,0.75,1 login,,top,1,0.02,0 n1,,vim,1,0.01,0'
	same "$(csv jobs jobname,user)" 'new,bob true,root'
	same "$(csv job node,cores_used,gpu_util 2)" n1,0.5,20
	same "$(corehour agent list --csv --noheader --fields host,batches)" login,1
	quietly import "$STORES/archive-1.zst"
	same "$(csv jobs jobid,exitcode,maxrss --name old)" "1,3:0,$((600 << 20)) 1.0,3:0,$((600 << 20))"
	same "$(csv job node,cores_used,gpu_util 1)" n1,1.5,80
	same "$(csv procs pid,user,group,status --list --command sed)" '101,alice,users,exit 1 100,alice,users,ok'
	same "$(rows spent balance)" 6
	books_are_sound
	quietly db check
}

@test "a recording of format 1 is read, and a newer one is refused and left as it is" {
	same "$(csv job node,cores_used,mem_used_bytes,gpu_util --load "$STORES/recording-1.jsonl")" \
		'n001,28.141,22190664362,87.9 n002,30.268,23264406186,94.6'
	sed '1s/1/2/' "$STORES/recording-1.jsonl" | tee newer >copy
	fails 1 "by a later corehour" job --load newer
	cmp newer copy
}

@test "a migration that fails leaves the store as it was, and a newer store is not touched" {
	thaw format-3
	sqlite3 store.db 'CREATE TABLE proc_blocks (in_the_way)'
	before=$(sqlite3 store.db .dump 'PRAGMA user_version')
	fails 1 proc_blocks report
	same "$(sqlite3 store.db .dump 'PRAGMA user_version')" "$before"
	sqlite3 store.db 'PRAGMA user_version = 999'
	cp store.db copy
	fails 1 'from a newer corehour' import "$SACCT"
	cmp store.db copy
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

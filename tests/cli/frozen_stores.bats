#!/usr/bin/env bats
# Stores, archives and recordings that earlier formats wrote must open whole. The files in data/stores never change.
load bank

STORES=$ROOT/tests/data/stores

thaw() { gunzip <"$STORES/$1.db.gz" >store.db; }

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
	thaw format-10
	sqlite3 store.db 'CREATE TABLE adjustments (in_the_way)'
	before=$(sqlite3 store.db .dump 'PRAGMA user_version')
	fails 1 adjustments report
	same "$(sqlite3 store.db .dump 'PRAGMA user_version')" "$before"
	sqlite3 store.db 'PRAGMA user_version = 999'
	cp store.db copy
	fails 1 'from a newer corehour' import "$SACCT"
	cmp store.db copy
}

@test "a store from before format 10 is refused, and is not touched" {
	thaw format-10
	sqlite3 store.db 'PRAGMA user_version = 9'
	cp store.db copy
	fails 1 'has format 9, and this corehour reads only 10 and later' report
	fails 1 'has format 9' import "$SACCT"
	cmp store.db copy
}

@test "a new store has the same tables, indexes and triggers as one that a release made" {
	local query="SELECT m.type, m.name, m.tbl_name, c.*, i.* FROM sqlite_master m
		LEFT JOIN pragma_table_info(m.name) c LEFT JOIN pragma_index_xinfo(m.name) i ORDER BY m.name, c.cid, i.seqno"
	thaw format-10
	quietly project add chem
	quietly project add chem --db new.db
	[[ $(sqlite3 new.db "$query") == *runs_by_time* ]]
	diff <(sqlite3 store.db "$query") <(sqlite3 new.db "$query")
}

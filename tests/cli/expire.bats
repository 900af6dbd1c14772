#!/usr/bin/env bats
# This suite runs on both engines.
# `corehour expire`, and reading its archives back.
load procs

# The example log's year may not be over, so here it is twenty years older.
import_old_logs() {
	sed 's/2026-/2006-/g' "$SACCT" >old.psv
	corehour project add physics
	corehour bank deposit physics 100 --since 2000
	make_site
	corehour import old.psv jobs.psv
	corehour import --passwd-file passwd hosts
}

all_totals() {
	for zone in UTC Asia/Kathmandu; do
		corehour report --csv --tz $zone --by day,user,project
		corehour report --csv --tz $zone --by name,state,size --since 2001-01-01T01:00
		corehour procs --csv --tz $zone --by day,host,user,command,job,project,match
		corehour procs --csv --tz $zone --by command --since 2025-03-01T10:15 --until 2025-03-01T12:00
	done 2>/dev/null
	corehour procs --csv --job 2 2>/dev/null
	corehour balance --csv --fields project,deposited,spent,balance
}

all_detail() { corehour jobs --csv -o all && corehour procs --list --csv; }

expired() { corehour expire --csv --noheader "$@" | cut -d, -f1-3; }

@test "detail goes and comes back, and no total changes" {
	import_old_logs
	totals=$(all_totals) detail=$(all_detail)
	same "$(expired --older-than 30d --dry-run)" 32,0,12
	same "$(all_detail)" "$detail"
	same "$(expired --older-than 30d --archive old/)" 32,0,12
	same "$(stat -c %a old/*)" 600
	same "$(all_totals)" "$totals"
	same "$(csv jobs jobid)$(csv procs command --list)" ''
	said 'expired runs are not listed (32)'
	said 'some processes of that time have expired'
	same "$(expired --older-than 30d --archive old/)" 0,0,0
	same "$(find old -type f | wc -l)" 1

	run -0 corehour import old.psv jobs.psv hosts
	[[ $output == *'taken to be counted already'*'Runs: 0 new, 0 updated, 32 unchanged; processes: 0 new'* ]]
	same "$(all_totals)" "$totals"
	corehour db rebuild
	corehour db check
	corehour bank check
	same "$(all_totals)" "$totals"

	same "$(corehour import old)" 'Runs: 0 new, 32 updated, 0 unchanged; processes: 0 new, 12 restored, 0 unchanged, 0 skipped'
	same "$(all_detail)" "$detail"
	corehour import old hosts
	same "$(all_totals)" "$totals"
}

@test "an archive follows a cluster that has been renamed" {
	import_old_logs
	corehour expire --older-than 30d --archive one.zst
	corehour cluster rename c hydra
	corehour cluster rename default nodes
	totals=$(all_totals)
	run -0 corehour import --force one.zst
	[[ $output == *'0 new, 32 updated'*'0 new, 12 restored'* ]]
	corehour import one.zst
	same "$(all_totals)" "$totals"
	same "$(csv jobs jobid --cluster hydra)" '1 2 3'
}

@test "an archive stands alone" {
	import_old_logs
	jobs=$(csv jobs jobid,state,totalcpu,maxrss,exitcode) procs=$(by job,command)
	corehour expire --older-than 2025-04 --archive one.zst
	same "$(csv jobs jobid,state,totalcpu,maxrss,exitcode --file one.zst)" "$jobs"
	same "$(by job,command --file one.zst one.zst)" "$procs"
}

@test "many like processes become few sums, with the same totals on each quarter of an hour" {
	make_site
	awk 'BEGIN { for (i = 0; i < 20000; i++) printf "c%d 61001 2025-03-01T%02d:%02d:%02d %d 0.%02d\n", i % 3, 9 + i / 3600, i / 60 % 60, i % 60, i % 500 ? i % 4 : 1000, i % 100 }' |
		"$ROOT/tests/helpers/make-pacct" >many
	corehour import --as-host n1 --passwd-file passwd many jobs.psv
	sums() { for since in 09:45 10:00 12:15; do corehour procs --csv --by job,command --since 2025-03-01T$since --until 2025-03-01T13:30; done; }
	before=$(sums)
	same "$(expired --older-than 1d --only processes --archive ./)" 0,0,20000
	same "$(sums)" "$before"
	corehour db check
	usage --since 2025-03-01T10:07
	said 'that part is an estimate'
}

@test "only what is old enough goes, by the config's ages" {
	import_old_logs
	log corehour.conf '[expire]' 'jobs = 3650d' "archive = $PWD/kept"
	same "$(expired)" 29,0,0
	same "$(csv jobs jobid)" '1 2 3'
	same "$(expired --older-than 2025-03-01T12:30)" 2,0,3
	same "$(find kept -type f | wc -l)" 2
}

@test "what the archive cannot take stays in the store" {
	import_old_logs
	detail=$(all_detail)
	touch taken
	fails 1 'taken: File exists' expire --older-than 30d --archive taken
	same "$(all_detail)" "$detail"
	fails 2 'say what is old' expire
	fails 2 'in the future' expire --older-than +1d
	fails 2 'jobs or processes' expire --older-than 1d --only steps
}

@test "a damaged or newer archive is named as such" {
	import_old_logs
	corehour expire --older-than 30d --archive one.zst
	zstd -dc one.zst | sed '$s/....$//' >cut-short
	fails 3 'of this archive is damaged' import cut-short
	zstd -dc one.zst | sed '1s/1/2/' >newer
	fails 1 'from a newer corehour' import newer
}

@test "another cluster's host of the same name keeps its processes after an expiry" {
	pacct a 'cron 0 2025-03-01T10:00:00 1 0.5' 'sh 61001 2025-03-01T10:01:00 1 4' 'sh 61001 2025-03-01T10:09:00 1 4' \
		'cron 0 2025-03-01T12:00:00 1 0.5'
	FIRST_PID=500 pacct b 'cron 0 2025-03-01T10:00:00 1 0.5' 'sh 61001 2025-03-01T10:05:00 1 2' 'vasp 61002 2025-03-01T11:00:00 64 32'
	corehour import --as-cluster a --as-host n1 a
	corehour expire --older-than 30d --archive a.zst
	corehour import --as-cluster b --as-host n1 b
	same "$(by cluster)" "a,4,9 b,3,34.5"
	corehour expire --older-than 30d --archive b.zst
	corehour import --as-cluster b --as-host n1 b
	run -0 corehour import --as-cluster mistyped --as-host n1 a
	[[ $output == *'stored already'*'0 new'* ]]
	corehour import b.zst a.zst
	same "$(by cluster) / $(csv procs pid --list --cluster b)" "a,4,9 b,3,34.5 / 502 501 500"
}

@test "a host's own processes that come late are added to an expired time, and the others count once" {
	pacct all 'sh 61001 2025-03-01T10:01:00 1 4' 'sh 61001 2025-03-01T10:09:00 1 4' 'cron 0 2025-03-01T12:00:00 1 0.5' \
		'vasp 61002 2025-03-01T11:00:00 64 32' 'sh 61001 2025-03-01T10:05:00 1 2'
	records all 0 3 >some
	corehour import --as-host n1 some
	corehour expire --older-than 30d --archive ./
	for _ in 1 2; do
		corehour import --as-host n1 all
		same "$(by command)" "cron,1,0.5 sh,3,10 vasp,1,32"
	done
}

@test "a cluster with no jobs is not given another's" {
	make_site
	corehour import jobs.psv
	corehour import --as-cluster elsewhere --passwd-file passwd hosts
	same "$(by match)" outside,12,129.25
}

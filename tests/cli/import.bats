#!/usr/bin/env bats
# This suite runs on both engines.
load history

HEADER='JobID|User|State|Submit|Start|End|NCPUS'

imports() { corehour import "$@" 2>>messages; }

# Not every export of that cluster has a Cluster column.
name_the_lab() { log corehour.conf '[corehour]' 'cluster = lab'; }

make_year() { "$ROOT/examples/make-sacct-log" 80000 2>total >year.psv; }

# The sums by day, and then the runs themselves.
is_sound() {
	[[ -n ${POSTGRES_URL:-} ]] || same "$(sql 'PRAGMA integrity_check')" ok
	same "$(totals)" "$(totals --size 1-)"
}

@test "importing twice changes nothing" {
	same "$(imports "$SACCT")" "Runs: 29 new, 0 updated, 0 unchanged, 0 skipped"
	same "$(imports "$SACCT")" "Runs: 0 new, 0 updated, 29 unchanged, 0 skipped"
	same "$(imports "$SACCT" --json | jq -c '.[0] | [.new, .unchanged]')" "[0,29]"
}

@test "every export of one cluster counts once, in either order" {
	name_the_lab
	logs=("$SLURM"/{sacct-while-running.psv,jobcomp-filetxt.log,sacct-typical-X.psv,sacct.json.gz,sacct-never-eligible.psv} "$SACCT")
	for log in "${logs[@]}"; do imports "$log"; done
	same "$(totals)" 31,319
	mapfile -t backwards < <(printf '%s\n' "${logs[@]}" | tac)
	imports --db other.db "${backwards[@]}"
	same "$(everything --db other.db)" "$(everything)"
}

@test "an unfinished run is listed with no usage, and then finished" {
	name_the_lab
	imports "$SLURM/sacct-while-running.psv"
	same "$(csv jobs state -X -j 1,16)" "RUNNING SUSPENDED"
	same "$(totals --name timeout)" 0,0
	imports "$SACCT"
	same "$(totals --name timeout)" 1,87
}

@test "a log that has grown, even from the middle of a line" {
	for bytes in 20000 20150 50300 70420 90555; do
		head -c "$bytes" "$PBS" >in
		imports in || (($? == 3))
	done
	imports "$PBS"
	same "$(everything)" "$(everything --file "$PBS")"
}

@test "a job id that comes round again is another run" {
	log in "$HEADER" '7|alice|COMPLETED|1735689600|1735689600|1735689700|1' '7|bob|COMPLETED|1745689611|1745689611|1745689811|1'
	imports in
	same "$(totals)" 2,300
	log partial 'JobID|State|End|TotalCPU' '7|COMPLETED|1745689811|00:50.000'
	same "$(imports partial)" "Runs: 0 new, 1 updated, 0 unchanged, 0 skipped"
	same "$(csv jobs user,cpu)" "alice, bob,50"
}

@test "a record that matches several runs is skipped" {
	imports "$PBS"
	log in 'JobID|State|Submit' '49|COMPLETED|1798218369'
	fails 3 "in:2: job 49 is skipped: it matches several stored runs" import in
}

@test "records that contradict each other are reported" {
	log in "$HEADER" '7|alice|COMPLETED|1735689600|1735689600|1735689700|'{1,8}
	fails 0 "in:3: job 7 was read before with another number of cores" import in
}

@test "records with no times serve --file only" {
	fails 1 "cannot be stored without a JobID and one of Submit, Start and End" import "$SLURM/sacct-long.txt"
	same "$(totals)" 0,0
	log in 'User|Elapsed|NCPUS' 'alice|00:00:10|2' '|00:00:10|2' 'alice|00:00:10|2'
	same "$(totals --file in)" 2,40
	same "$(totals --file in --since 2020)" 0,0
	said "in no window or period; there are 2"
}

@test "the same export in another zone is refused" {
	imports "$SACCT"
	fails 1 "already stored with times 5:00 later" import "$SLURM/sacct-typical-new-york.psv"
	same "$(totals)" 29,319
	imports --tz America/New_York "$SLURM/sacct-typical-new-york.psv"
	same "$(totals)" 29,319
}

@test "the same log under another cluster is refused, unless forced" {
	imports --as-cluster one "$GRID_ENGINE"
	fails 1 'already stored under the cluster "one"' import --as-cluster two "$GRID_ENGINE"
	imports --as-cluster two --force "$GRID_ENGINE"
	same "$(csv report cluster,jobs --by cluster)" "one,20 two,20"
}

@test "a start that sacct -T clipped is refused" {
	log first "$HEADER" '7|alice|RUNNING|1735689000|1735689600|Unknown|1'
	log clipped "$HEADER" '7|alice|COMPLETED|1735689000|1735689650|1735689700|1'
	imports first
	fails 1 "sacct -T" import clipped
}

@test "array tasks under their raw ids are the same runs" {
	cut -d'|' -f2- "$SLURM/sacct-typical-X.psv" | grep -v '^2[45]|\|^first\|^second' >raw
	cut -d'|' -f1,3- "$SLURM/sacct-typical-X.psv" | grep -v '^2[45]|\|^line2\|^second' >tasks
	imports raw
	fails 1 "both JobID and JobIDRaw" import tasks
	imports "$SACCT" tasks
	same "$(totals)" 29,319
}

@test "exports that were joined with cat are checked against each other" {
	cat "$SLURM"/sacct-typical-{X,new-york}.psv >in
	fails 3 "already stored with times" import in
	same "$(totals)" 28,316
	log in "$HEADER" '7|al|COMPLETED|1735689000|'{1735689600,1735689650}'|1735689700|1'
	fails 1 "sacct -T" import in
}

@test "a requeue that keeps its submit time is not taken for clipping" {
	log first "$HEADER" '7|alice|NODE_FAIL|1735689000|1735689600|1735689610|1'
	log second "$HEADER" '7|alice|COMPLETED|1735689000|1735689610|1735689700|1'
	imports first second
	same "$(totals)" 2,100
}

@test "exports with different columns of time" {
	log tasks 'JobID|User|State|Submit|End|Elapsed|NCPUS' '7_1|al|COMPLETED|1735689600|1735696800|01:00:00|2'
	sed 's/JobID/JobIDRaw/; s/7_1/8/' tasks >raw
	fails 3 "both JobID and JobIDRaw" import tasks raw
	log a 'JobID|State|Submit|End|Elapsed|NCPUS' '7|COMPLETED|2025-11-02T01:26:28|2025-11-02T01:27:48|00:44:59|2'
	log b 'JobID|State|Submit|Start|Elapsed|NCPUS' '7|COMPLETED|2025-11-02T01:26:28|2025-11-02T01:42:49|00:44:59|2'
	same "$(totals --tz America/New_York --file a b)" 1,5398
	log a 'JobID|State|Start|Elapsed|NCPUS' '7|CANCELLED|None|00:00:00|2'
	log b 'JobID|State|Submit|End|Elapsed|NCPUS' '7|REQUEUED|1735689600|1735696800|01:00:00|2' '7|CANCELLED|1735696800|1735700400|00:00:00|2'
	same "$(totals --file a b) $(totals --file b a)" "2,7200 2,7200"
	log a 'JobID|State|Submit|Elapsed|NCPUS' '7|COMPLETED|1735689600|01:00:00|2'
	log b 'JobID|State|Start|End|Elapsed|NCPUS' '7|COMPLETED|1748736000|1748743200|02:00:00|2'
	same "$(totals --file a b)" 2,21600
}

@test "a run time that its start and end rule out is pointed out" {
	log in 'JobID|State|Start|End|Elapsed|NCPUS' '2|COMPLETED|1735689600|1735693200|100-01:00:00|1'
	fails 0 "in:2: warning: its run time is longer than" import in
}

@test "a refused log leaves nothing, however late it shows" {
	make_year
	{ head -1 year.psv && tail -1 year.psv | sed 's/|alpha|/|beta|/'; } >last
	imports last
	fails 3 "Runs: 29 new, 0 updated, 0 unchanged, 0 skipped; 1 log refused" import year.psv "$SACCT"
	same "$(csv report cluster,jobs --by cluster --sort cluster)" "beta,1 lab,29"
	is_sound
}

@test "a job that recurs on the hour is not taken for another zone" {
	for hour in 1 2 3; do
		log "$hour" "$HEADER" "7|alice|REQUEUED|2025-01-01T0$hour:00:00|2025-01-01T0$hour:00:00|2025-01-01T0$hour:00:10|1"
	done
	imports 1 2 3
	same "$(totals)" 3,30
}

@test "the log's own cluster holds, then --as-cluster, then the config" {
	log corehour.conf '[corehour]' 'cluster = home'
	corehour import "$GRID_ENGINE"
	imports --as-cluster named "$PBS" "$SACCT"
	same "$(csv report cluster --by cluster --sort cluster)" "home lab named"
	said 'the log names its cluster "lab"'
}

@test "--undo restores what was there" {
	name_the_lab
	imports "$SLURM/sacct-while-running.psv"
	before=$(everything)
	imports "$SLURM/jobcomp-filetxt.log" "$SACCT"
	imports --as-cluster pbs "$PBS"
	fails 1 "import 2 has read some of the same runs" import --undo 1
	corehour import --undo 2
	same "$(corehour import --list --csv --noheader | cut -d, -f1,3 | xargs)" "1,15 3,95"
	corehour import --undo
	same "$(everything)" "$before"
	corehour import --undo
	same "$(totals) $(sql 'SELECT count(*) FROM runs; SELECT count(*) FROM days' | xargs)" "0,0 0 0"
	fails 1 "there is no import to take back" import --undo
}

@test "a killed import leaves a sound store, and a second finishes it" {
	make_year
	mkfifo pipe
	"$COREHOUR" --config corehour.conf import pipe 3>&- &
	importer=$!
	exec 5>pipe
	head -70000 year.psv >&5
	until [[ $(totals) == [1-9]* ]]; do sleep 0.1; done
	kill -KILL "$importer"
	wait "$importer" || true
	exec 5>&-
	is_sound
	rm pipe && mv year.psv pipe
	imports pipe
	same "$(totals)" "80000,$(cat total)"
	corehour import --undo
	same "$(totals)" 0,0
}

@test "a full disk leaves a sound store, and a second import finishes it" {
	only_on_sqlite
	make_year
	import_into_little_room() { ulimit -f 6000 && corehour import year.psv; }
	run import_into_little_room
	same "$status" 1
	[[ $output == *"make room and run the command again"* ]]
	is_sound
	imports year.psv
	same "$(totals)" "80000,$(cat total)"
}

@test "two imports at once" {
	make_year
	imports year.psv 3>&- &
	other=$!
	imports year.psv
	wait "$other"
	same "$(totals)" "80000,$(cat total)"
}

@test "two imports from standard input at once are undone one by one" {
	make_year
	mkfifo pipe
	"$COREHOUR" --config corehour.conf import - <pipe 3>&- &
	importer=$!
	exec 5>pipe
	head -70000 year.psv >&5
	until [[ $(totals) == [1-9]* ]]; do sleep 0.1; done
	imports - <"$SACCT"
	tail -n +70001 year.psv >&5
	exec 5>&-
	wait "$importer"
	same "$(corehour import --list --csv --noheader | cut -d, -f1 | xargs)" "1 2"
	corehour import --undo
	same "$(totals)" "80000,$(cat total)"
}

@test "a terminal gets a progress bar" {
	make_year
	TERM=xterm script -qec "'$COREHOUR' --config corehour.conf import year.psv" screen </dev/null >/dev/null
	grep -q '\[#\+\.\+\] \+[0-9]\+%' screen
}

@test "only an import creates a store, and other files are left alone" {
	only_on_sqlite
	fails 1 "there is no store at" report
	[[ ! -e store.db ]]
	sqlite3 other.db 'CREATE TABLE notes (text)'
	fails 1 "some other program's database" import --db other.db "$SACCT"
	fails 1 "not a database" import --db "$SACCT" "$SACCT"
	imports "$SACCT"
	sql 'PRAGMA user_version = 999'
	fails 1 "from a newer corehour" report
	COREHOUR_DB='' XDG_DATA_HOME=$PWD/data imports "$SACCT"
	[[ -s data/corehour/corehour.db ]]
}

@test "a damaged store is reported" {
	imports "$SACCT"
	sql "UPDATE days SET sums = 'junk'; UPDATE runs SET detail = '~'"
	fails 1 "is damaged" report
	fails 1 "is damaged" jobs
}

@test "processes that make one store at the same moment all succeed" {
	for round in {1..25}; do
		use_new_store "round_$round"
		imports "$WRITTEN/workload.swf" 3>&- &
		other=$!
		imports "$WRITTEN/lsb.acct"
		wait "$other"
	done
}

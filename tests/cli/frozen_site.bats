#!/usr/bin/env bats
# All that a centre stored with a release must open whole, and its work must go on. tests/helpers/freeze-site
# shows what the centre did.
# This suite runs on both engines.
# shellcheck disable=SC2154 # start_server sets socket
load agent

SITES=$ROOT/tests/data/sites
FROZEN=$SITES/format-10

# Makes the frozen store the test's own, and sets $kept to the folder of the files that go with it.
thaw() {
	if [[ -z ${POSTGRES_URL:-} ]]; then
		kept=$FROZEN/sqlite
		gunzip <"$kept/store.db.gz" >store.db
		return
	fi
	kept=$FROZEN/postgresql
	postgres psql "$POSTGRES_URL" -c 'SET client_min_messages = error; DROP SCHEMA IF EXISTS site CASCADE'
	gunzip <"$kept/store.sql.gz" | postgres psql "$POSTGRES_URL" >/dev/null
	COREHOUR_DB="$POSTGRES_URL&options=-csearch_path%3Dsite"
}

# only_columns HEADER: cuts CSV down to those columns, since a later release may give more.
only_columns() {
	python3 -c 'import csv, sys
writer = csv.DictWriter(sys.stdout, sys.argv[1].split(","), extrasaction="ignore", lineterminator="\n")
writer.writeheader()
writer.writerows(csv.DictReader(sys.stdin))' "$1"
}

# A lapse is nobody's doing, but the release named whoever had asked next. It also left AllocTRES's memory in MiB.
frozen_answer() { sed '/,lapse,/s/,root,$/,,/; s/,mem=8192M,/,mem=8G,/' "$FROZEN/answers/$1.csv"; }

answers_are_as_frozen() {
	local words status=0
	while read -ra words; do
		frozen_answer "${words[0]}" >frozen.csv
		corehour "${words[@]:1}" --csv 2>>messages | only_columns "$(head -1 frozen.csv)" >now.csv
		diff -u frozen.csv now.csv || status=1
	done <"$SITES/questions"
	return $status
}

@test "the store gives the release's answers, and passes its checks" {
	thaw
	answers_are_as_frozen
	same "$(rows jobname,user jobs --name measured)" measured,root
	quietly db check
	quietly bank check
}

@test "rebuilding, recharging and repeating a deposit change no answer" {
	thaw
	quietly db rebuild
	quietly bank recharge --recharge
	quietly bank deposit physics 5000 --since 2025-02 --credit-limit 200 --id grant
	answers_are_as_frozen
}

@test "a copy in SQLite gives the same answers" {
	thaw
	quietly db copy "$COREHOUR_DB" copy.db
	COREHOUR_DB=$PWD/copy.db
	answers_are_as_frozen
}

@test "the same log again charges nothing" {
	thaw
	quietly import "$FROZEN/sacct.psv"
	same "$(standing physics) $(standing science) $(standing bio)" "294.05,48,4234 4,0,1946 192,0,-132"
	books_are_sound
}

@test "the archive gives back the jobs, their steps, their histories and their processes" {
	thaw
	quietly import "$kept/archive.zst"
	same "$(rows jobid,maxrss jobs -j 101)" "101,$((2 << 30)) 101.batch,$((100 << 20)) 101.0,$((2 << 30))"
	same "$(rows node,gpu_util job 102 --rows gpus)" "n2,80 n2,0"
	same "$(rows command,status procs --list --until 2025-02)" "solver,ok sed,exit 1"
	same "$(standing physics)" 294.05,48,4234
	quietly db check
}

@test "the hold and the provisional charge meet their records" {
	thaw
	log late 'JobID|Cluster|User|Account|Partition|State|Submit|Start|End|NCPUS' \
		'111|hydra|bob|physics|batch|COMPLETED|2025-03-26T07:00:00|2025-03-26T08:00:00|2025-03-26T09:00:00|4' \
		'112|hydra|alice|physics|service|COMPLETED|2025-03-26T09:00:00|2025-03-26T10:00:00|2025-03-30T14:00:00|1'
	quietly import late
	same "$(standing physics)" 288.06,0,4287.99
	books_are_sound
}

@test "the tokens still work, and the agent's spool is delivered once" {
	thaw
	start_server
	same "$(corehour whoami --token-file "$kept/token-alice" --csv -n)" alice,manager,token
	curl -sf --unix-socket "$socket" -H "Authorization: Bearer $(<"$kept/token-metrics")" http://localhost/metrics | grep -q ^corehour_
	for attempt in first second; do
		cp -r "$kept/spool" "$attempt"
		quietly agent --once --frequency 0 --accounting off --state-folder "$attempt" --as-host login --as-cluster hydra \
			--stagger-slot-size 0 --token-file "$kept/token-hydra"
		same "$(rows command,processes,cpu_seconds procs --by command --sort command --user 63001,63002 --host login)" \
			"gcc,1,18 make,1,30 tar,1,4"
	done
}

@test "the job that sync held is released, and the order that was applied is taken back" {
	thaw
	mkdir bin answers
	for name in bjobs bhosts bmod bparams bqueues bstop bresume; do
		ln -s "$ROOT/tests/helpers/canned" "bin/$name"
		touch "answers/$name" lsb.acct
	done
	export PATH=$PWD/bin:$PATH ANSWERS=$PWD/answers
	log corehour.conf '[corehour]' 'cluster = orion' 'scheduler = lsf' '[sync]' "log = $PWD/lsb.acct" '[bank]' 'hold_waiting = true'
	jq -n '{RECORDS: [["21", "alice", "physics", "PEND"], ["23", "dave", "bio", "PSUSP"]] | map({JOBID: .[0], JOBINDEX: "0",
		USER: .[1], PROJ_NAME: .[2], STAT: .[3], QUEUE: "normal", MIN_REQ_PROC: "2", RUNTIMELIMIT: "120.0",
		SUBMIT_TIME: "Mar 27 07:00:00 2025"})}' >answers/bjobs
	printf 'Job <%s>, User <u>, Command <myjob>, Admin factor value <%s>\n' 21 8727000 23 8711000 >answers/bjobs.-UF
	quietly limit set --user dave --partitions none
	quietly bank deposit bio 1000
	quietly sync
	quietly share apply --reset
	same "$(grep -E '^(bresume|bstop|bmod)' answers/calls | paste -sd ,)" "bresume 23,bmod -apsn 21,bmod -apsn 23"
}

@test "a refund of the release can be voided, and made again" {
	thaw
	local id before
	before=$(rows spent balance physics)
	id=$(rows job,kind,id bank statement physics | tr ' ' '\n' | sed -n 's/^109,refund,//p')
	same "$(rows taken_back bank void "$id")" 15
	same "$(rows kind,amount bank statement physics | tr ' ' '\n' | grep -E '^(refund|void)' | sort | xargs)" \
		"refund,15 refund,16 void,-15"
	quietly bank check
	quietly bank refund --cluster hydra --job 109 15
	same "$(rows spent balance physics)" "$before"
	run ! sql 'UPDATE journal SET amount = 0'
}

# What has been charged, and what each run costs.
charges() {
	echo "$(standing physics) $(standing science) $(standing bio) $(rows cost report --by day,user)"
	sql 'SELECT count(*) FROM journal'
}

@test "learning the types of its runs changes no charge until it is asked for" {
	thaw
	quietly rate set --since 2025 --per-hour gres/gpu:h100=20 --per-hour license/matlab=1
	quietly bank refund --cluster hydra --job 110 5
	quietly bank reassign --cluster hydra --job 107+1 bio
	local before
	before=$(charges)
	sed -E '/^101\|/s#cpu=[0-9]+#cpu=99#' "$FROZEN/sacct.psv" >larger.psv
	quietly import larger.psv
	said "1 run from before the upgrade would be charged differently"
	same "$(charges)" "$before"
	[[ $(corehour bank check --csv) == *"warning,1,\"job 101 on hydra keeps its price from before the upgrade"* ]]
	quietly import --undo
	# Job 101 is one whose GPU the release's reader is taken to have missed.
	sed -E 's#gres/gpu=([12])#&,gres/gpu:h100=\1,license/matlab=1#' "$FROZEN/sacct.psv" >typed.psv
	sed -E '/^101/s#gres/gpu=0#gres/gpu=1,gres/gpu:h100=1#; s#cpu=#billing=9,&#' typed.psv >fuller.psv
	quietly import "$FROZEN/sacct.psv"
	quietly import typed.psv
	said "3 runs from before the upgrade would be charged differently"
	same "$(charges)" "$before"
	quietly import --undo
	same "$(charges)" "$before"
	for file in typed.psv typed.psv fuller.psv "$kept/archive.zst"; do quietly import "$file"; done
	said "1 run from before the upgrade"
	quietly expire --older-than 2025-04-01 --archive later.zst
	quietly import later.zst
	quietly bank deposit bio 1 --since 2025 --recharge
	same "$(rows cost report --by day,user)" "$(head -1 <<<"$before" | cut -d ' ' -f 4-)"
	# Jobs 101, 102, 107+1 and 110 cost 32, 44, 28 and 22, less the refund.
	same "$(rows cost report --gpu-type h100)" 121
	quietly bank check

	# Eight GPU-hours cost 12 more, five licence-hours 1, and job 101's four GPU-hours 20.
	fails 4 "4 stored runs, which would be charged 181.00 credits more" bank recharge
	quietly bank recharge --recharge
	before=$(charges)
	quietly import later.zst
	quietly import fuller.psv
	quietly bank recharge
	same "$(charges)" "$before"
	books_are_sound
	# The release kept no parts, and the corrections and the move have added none.
	same "$(rows kind,resource bank statement bio --by resource --until 2025-06 | tr ' ' '\n' | grep '^u')" unitemised,
}

#!/usr/bin/env bats
# Balances and statements follow the order of time, whatever the order of events at the keyboard.
# This suite runs on both engines.
load bank

# closing PROJECT OPTION...
closing() { rows balance bank statement "$@" | sed 's/.* //'; }

# month PROJECT YYYY-MM: what its entries come to.
month() {
	rows amount bank statement "$1" --since "$2" --until "$(date -d "$2-01 + 1 month" +%F)" |
		awk -v RS=' ' '{ sum += $1 } END { print sum }'
}

two_projects() {
	for project in physics chem; do
		quietly project add "$project" --member alice
		quietly bank deposit "$project" 1000 --since 2025
	done
}

@test "overlapping deposits give one balance in all 24 orders of four runs" {
	local starts=(2025-02-05 2025-04-06 2025-09-03 2025-11-02) cores=(100 150 150 50) order run
	physics
	quietly bank deposit physics 100 --since 2025-01 --until 2025-05-31
	quietly bank deposit physics 100 --since 2025-05 --until 2025-08-29
	quietly bank deposit physics 100 --since 2025-03-02
	for order in $(printf '%s\n' {0..3}{0..3}{0..3}{0..3} | grep -v '\(.\).*\1'); do
		for run in $(fold -w1 <<<"$order"); do record $((run + 1)) physics "${starts[run]}" 1 "${cores[run]}"; done
		same "$order $(standing) $(rows lapsed bank deposits) $(closing physics --until 2025-09)" "$order 450,0,-200 0 50 0 0"
		for run in 1 2 3 4; do quietly import --undo; done
	done
	same "$(standing)" 0,0,100
	books_are_sound
}

@test "what a refund gives back to a deposit that has ended lapses then, and not in the past" {
	physics
	quietly bank deposit physics 100 --since 2025 --until 2025-07
	record 1 physics 2025-03-01 100 1
	quietly bank refund --job 1
	record 2 physics 2025-04-01 60 1
	same "$(closing physics --until 2025-08)" -60
	same "$(rows kind,amount bank statement physics --since 2025-08)" "opening, refund,100 lapse,-40 closing,"
}

@test "a withdrawal takes what time order leaves, even if a record came too late for it" {
	physics
	quietly bank deposit physics 100 --since 2025
	quietly bank deposit physics 100 --since 2025-06 --until 2025-07
	quietly bank withdraw physics 100
	record 1 physics 2025-03-01 60 1
	same "$(standing) $(rows lapsed bank deposits)" "60,0,-60 100 0"
	books_are_sound
}

@test "a refund goes to the deposit that paid, though a longer-lived one has been transferred since" {
	physics
	quietly project add chem
	quietly bank deposit physics 100 --since 2025 --until 2100
	quietly bank deposit physics 100 --since 2025
	record 1 physics 2025-03-01 100 1
	quietly bank transfer physics chem 70
	quietly bank refund --job 1 40
	same "$(rows amount,remaining bank deposits physics)" "100,40 30,30"
	quietly import --undo
	same "$(rows amount,remaining bank deposits physics)" "100,100 30,30"
	books_are_sound
}

@test "refunds and moves come back with a run whose import was taken back" {
	two_projects
	record 1 physics 2025-03-01 50 1
	quietly bank refund --job 1 20 --note 'slow node'
	quietly bank reassign --job 1 chem
	quietly import --undo
	same "$(standing) $(month physics 2025-03)" "0,0,1000 0,0,1000 0"
	books_are_sound
	record 2 physics 2025-03-01 1 1
	record 1 physics 2025-03-01 50 1
	quietly bank refund --job 1 20
	same "$(standing) $(month physics 2025-03)" "30,0,970 1,0,999 -51"
	same "$(rows project,cost report --by project --sort project)" "chem,30 physics,1"
	books_are_sound
}

@test "so does a move between projects with no funds, and a refund if the log is read in another zone" {
	physics
	quietly project add chem
	log run 'JobID|User|Account|State|Start|End|NCPUS' '1|alice|physics|COMPLETED|2025-03-01T10:00:00|2025-03-01T20:00:00|1'
	quietly import run
	quietly bank reassign --job 1 chem
	quietly import --undo
	quietly import run
	same "$(rows project report --by project)" chem
	quietly bank deposit chem 100 --since 2025 --recharge
	quietly bank refund --job 1 4
	quietly import --undo
	quietly import run --tz Asia/Tokyo
	same "$(standing chem)" 6,0,94
	books_are_sound
}

@test "a correction after a move is billed where the run then was, and moves with it" {
	two_projects
	record 1 physics 2025-03-01 1 50
	quietly bank reassign --job 1 chem
	record 1 physics 2025-03-01 1 100
	same "$(month physics 2025-03) $(month chem 2025-03) $(standing)" "-100 0 100,0,900 0,0,1000"
	quietly import --undo
	same "$(month physics 2025-03) $(month chem 2025-03) $(standing)" "-50 0 50,0,950 0,0,1000"
	books_are_sound
}

@test "a refund that a correction cut is whole again when the correction goes" {
	two_projects
	record 1 physics 2025-03-01 1 100
	quietly bank refund --job 1 80
	quietly rate set --per-core-hour 0.5 --since 2025 --recharge
	same "$(month physics 2025-03) $(standing physics)" "-50 0,0,1000"
	quietly rate set --per-core-hour 1 --since 2025 --recharge
	same "$(month physics 2025-03) $(standing physics)" "-100 20,0,980"
}

@test "the project that a record names beats a default, whichever record came first" {
	two_projects
	quietly project set chem --default-for alice
	record 1 '' 2025-03-01 10 1
	record 1 physics 2025-03-01 10 1
	same "$(standing) $(month chem 2025-03)" "0,0,1000 10,0,990 0"
	quietly import --undo
	same "$(standing)" "10,0,990 0,0,1000"
	books_are_sound
}

@test "a first deposit leaves the earlier statements as they were" {
	quietly project add science
	quietly project add physics --parent science
	quietly bank deposit science 100 --since 2025
	record 1 physics 2025-01-10 3 1
	record 2 physics 2025-02-10 10 1
	record 3 physics '2025-03-31 23:00' 2 1
	february=$(corehour bank statement physics --since 2025-02 --until 2025-03)
	quietly bank deposit physics 50 --since 2025-04
	record 4 physics 2025-04-10 7 1
	same "$(corehour bank statement physics --since 2025-02 --until 2025-03)" "$february"
	same "$(rows kind,amount,balance bank statement physics --since 2025-02 --until 2025-03)" "opening,,-3 charge,-10,-13 closing,,-13"
	same "$(rows kind,amount,balance bank statement physics --since 2025-04 --until 2025-05)" \
		"opening,,-13 covered,13,0 deposit,50,50 charge,-2,48 charge,-7,41 covered,2,43 closing,,43"
	same "$(rows balance bank statement physics --since 2025-05)" "43 43"
}

@test "a parent tells of the spending below it, whoever pays" {
	quietly project add science
	quietly project add physics --parent science
	quietly project add optics --parent physics
	quietly bank deposit physics 100 --since 2025
	record 1 physics 2025-02-10 10 1
	record 2 optics 2025-03-10 5 1
	same "$(rows project,spent,spent_below balance)" "optics,5, physics,15,5 science,0,15"
	same "$(rows kind,spent_below bank statement science --since 2025-03)" "opening, closing,5"
	said "project optics spent 5.00"
}

# The days from now until the funds run out, and why they do.
outlook() {
	local time why
	IFS=, read -r time why <<<"$(rows runs_out,runs_out_by balance physics)"
	echo "$((($(date -d "$time" +%s) - $(date +%s) + 43200) / 86400)) $why"
}

@test "runs_out looks through the deposits to come, and says whether credits expire or are spent" {
	physics
	local now quarter
	now=$(date +%s)
	for quarter in 0 1 2 3; do
		quietly bank deposit physics 1000 --since "$(date -d "@$((now + (quarter * 90 - 10) * 86400))" +%FT%T)" \
			--until "$(date -d "@$((now + (quarter * 90 + 80) * 86400))" +%FT%T)"
	done
	same "$(outlook)" "350 expiry"
	record 1 physics "5 days ago" 10 10
	same "$(outlook)" "350 expiry"
	record 2 physics "5 days ago" 10 10
	same "$(outlook)" "40 exhaustion"
}

@test "runs_out counts the credit limit, and knows why funds are gone already" {
	physics
	quietly bank deposit physics 50 --since 2025 --until 2025-02
	same "$(outlook)" "0 expiry"
	use_new_store store
	physics
	quietly bank deposit physics 50 --since 10d --credit-limit 250
	record 1 physics "5 days ago" 10 10
	same "$(outlook)" "20 exhaustion"
	record 2 physics "5 days ago" 10 20
	same "$(outlook)" "0 exhaustion"
}

@test "bank check finds sums by period that are wrong, and db rebuild mends them" {
	physics
	quietly bank deposit physics 100 --since 2025
	record 1 physics 2025-02-01 10 1
	sql 'UPDATE demands SET amount = 0'
	fails 1 "db rebuild" bank check
	quietly db rebuild
	same "$(standing)" 10,0,90
	books_are_sound
}

@test "refunds come back with a run that is imported again under its right cluster" {
	physics
	quietly bank deposit physics 100 --since 2025
	record 1 physics 2025-02-01 50 1
	quietly import --undo
	quietly import run --as-cluster hyrda
	quietly bank refund --job 1 10
	quietly import --undo
	quietly import run --as-cluster hydra
	same "$(standing)" 40,0,60
	books_are_sound
}

@test "a charge stays with its payer after its project has moved, unless that project is recharged" {
	for name in a b; do quietly project add $name && quietly bank deposit $name 100 --since 2025; done
	quietly project add below --parent a
	record 1 below 2025-02-01 10 1
	quietly project set below --parent b
	quietly rate set --per-core-hour 2 --since 2025 --recharge
	quietly bank recharge --recharge
	same "$(standing a) $(standing b)" "20,0,80 0,0,100"
	fails 4 "with 1 taken from one project's funds to another's" bank recharge below
	quietly bank recharge below --recharge
	same "$(standing a) $(standing b)" "0,0,100 20,0,80"
}

# In that store, job 1 of March was refunded in full and then moved from physics to chem. Job 77 of biology was
# charged twice, and the second charge was refunded.
@test "what people put right in a store of format 10 stays right after a recharge" {
	only_on_sqlite
	gunzip <"$ROOT/tests/data/stores/format-10-refunds.db.gz" >store.db
	quietly bank recharge --recharge
	same "$(rows project,spent balance)" "biology,16 chem,0 physics,0"
	same "$(rows balance bank statement physics --until 2025-04) / $(rows balance bank statement chem --until 2025-04)" \
		"0 1000 900 900 / 0 1000 1000"
	books_are_sound
}

#!/usr/bin/env bats
# Caps on spending. What managers may do with them is in server_access.py.
# shellcheck disable=SC2154 # start_server sets socket

load bank

# The site's clock shows about noon, so that no test meets the end of a period. Its zone is not a whole hour from UTC.
# Sets $midnight to the start of its day, and $tomorrow to the next one's date.
site_at_noon() {
	local now hours
	now=$(date +%s)
	hours=$((12 - now / 3600 % 24))
	zone=$(printf '%+03d:30' "$hours")
	offset=$((hours * 3600 + (hours < 0 ? -1800 : 1800)))
	midnight=$(((now + offset) / 86400 * 86400 - offset))
	tomorrow=$(date -d "@$((now + offset + 86400))" +%F)
	printf '[corehour]\ntz = %s\n[bank]\nhold_waiting = true\n' "$zone" >corehour.conf
	quietly project add dept --member alice,bob
	quietly project add lab --parent dept --member alice,bob
	quietly project add students --parent lab --member bob
	quietly project add other --parent dept --member bob
	quietly bank deposit dept 100000 --since 400d
}

# ran ID USER PROJECT SECONDS_AFTER_MIDNIGHT CORES [STATE]: imports a run of an hour.
ran() {
	local start=$((midnight + $4))
	log run 'JobID|User|Account|State|Submit|Start|End|NCPUS' "$1|$2|$3|${6:-COMPLETED}|$start|$start|$((start + 3600))|$5"
	quietly import run
}

cap() { quietly limit set --per day "$@"; }
bobs() { rows spent,held,left limit list --project lab --user bob; }
job=(--user bob --time 1:00:00 --cores)
sums_are_sound() { corehour db check && books_are_sound; }

@test "a cap counts charges and holds by their start in the site's zone, above and below its project" {
	site_at_noon
	ran 1 bob lab -1 1000
	ran 2 bob lab 0 100 REQUEUED
	ran 3 alice lab 60 1000
	cap --project lab --user bob --max-credits 500
	ran 2 bob lab 7200 50
	ran 4 bob students 60 30
	ran 5 bob dept 60 20
	ran 6 bob other 60 1000
	ran 7 bob lab -1 1000
	quietly bank hold --job 8 --project lab --start $((midnight - 1)) --user bob --cores 1 --time 48:00:00
	quietly bank hold --job 9 --project students "${job[@]}" 120
	same "$(bobs)" "200,120,180"

	for project in lab students dept; do
		quietly admit --project $project "${job[@]}" 180
		fails 4 "cost 181.00 credits, but bob in project lab may spend 500.00 credits a day, and has 180.00 left until \
$tomorrow (200.00 spent, 120.00 held)" admit --project $project "${job[@]}" 181
		fails 4 "180.00 left" bank hold --job 10 --project $project "${job[@]}" 181
	done
	fails 4 "also holds in dept" admit --project DEPT "${job[@]}" 181
	fails 4 "cost 190.00" admit --project lab --tasks 19 "${job[@]}" 10
	quietly admit --project other "${job[@]}" 999
	quietly admit --project lab --user alice --time 1:00:00 --cores 999

	quietly bank charge --job 9 --elapsed 0:30:00
	same "$(bobs)" "260,0,240"
	quietly bank refund --job 4 10
	quietly bank refund --job 1
	quietly bank reassign --job 5 other
	same "$(bobs)" "230,0,270"
	quietly bank reassign --job 6 students
	same "$(bobs)" "1230,0,0"
	quietly project set students --parent other
	same "$(bobs)" "150,0,350"
	quietly import --undo 4
	same "$(bobs)" "100,0,400"
	sums_are_sound
}

@test "caps of a project, of a user and for several periods all bind, and follow names and zones" {
	site_at_noon
	ran 1 bob lab 60 100
	ran 2 rob lab 60 10
	ran 3 '' lab 60 1
	cap --project lab --max-credits 300
	cap --user bob --max-credits ' 250 '
	quietly limit set --project lab --user bob --max-credits 200.5 --per year
	same "$(rows limit,spent limit list)" "max-credits:day,100 max-credits:day,111 max-credits:year,100"
	ran 3 bob lab 60 1
	fails 4 "project lab may spend 300.00 credits a day, and has 189.00" admit --project students --user bob --cores 190 --time 1:00:00
	fails 4 "200.50 credits a year, and has 99.50" admit --project lab "${job[@]}" 100
	fails 4 "but bob may spend 250.00" admit --project other "${job[@]}" 150
	sums_are_sound

	quietly user rename rob bob
	quietly project rename lab astro
	same "$(rows spent limit list)" "111 111 111"
	sums_are_sound
	sql 'UPDATE user_spending SET amount = 1'
	fails 1 "caps may be misjudged" db check
	quietly db rebuild
	same "$(rows spent limit list)" "111 111 111"

	# In a zone whose day begins a quarter of an hour later, those runs were yesterday's.
	ran 4 bob astro 1800 7
	sed -i "s/:30\$/:$((offset < 0 ? 45 : 15))/" corehour.conf
	same "$(rows spent limit list | cut -d' ' -f1,2)" "7 7"
	cap --user bob --max-credits 250
	same "$(rows spent limit list | cut -d' ' -f1,2)" "7 7"
	sums_are_sound

	fails 2 "needs a period" limit set --project astro --max-credits 5
	fails 2 "only for --max-credits" limit set --project astro --max-cores 5 --per day
	fails 2 "takes an amount" limit set --project astro --max-credits 5,000 --per day
	fails 2 month limit set --project astro --max-credits 5 --per fortnight
	fails 2 "one login name" limit set --project astro --user '*' --max-credits 5 --per day
	fails 2 "one login name" limit set --user alice,bob --max-gpus 1
	fails 0 "bbo is not listed as a member" limit set --project astro --user bbo --max-credits 5 --per day
	quietly limit set --project astro --user bob --max-credits none --per day
	same "$(rows limit limit list --project astro --user bob)" max-credits:year
	quietly limit set --project astro --user bob --max-credits none
	same "$(rows limit limit list --project astro --user bob)" ""
}

@test "jobs that start together never pass a cap, even interactive ones, and the member is shown what is left" {
	site_at_noon
	quietly project set lab --member "$(id -un)"
	cap --project lab --user "$(id -un)" --max-credits 35
	for id in {1..8}; do
		quietly bank hold --job "$id" --project lab --user "$(id -un)" --cores 10 --time 1:00:00 --caps-only &
	done
	wait
	fails 0 "may spend 35.00 credits a day, and has 5.00 left until $tomorrow (0.00 spent, 30.00 held)" balance lab

	quietly limit set --project lab --user bob --max-running-gpus 2 --max-cores 1
	quietly bank hold --job 11 --project dept --gpus 1 "${job[@]}" 2
	quietly bank hold --job 12 --project other --gpus 4 "${job[@]}" 1
	quietly bank hold --job 13 --project students --gpus 1 --caps-only "${job[@]}" 2
	fails 4 "At most 2 GPUs of bob in project lab may be in use at once, and 2 are now" \
		bank hold --job 14 --project dept --gpus 1 --caps-only "${job[@]}" 1
}

@test "a manager's cap follows a member whom they added to the parent, once a run of that member's is on record" {
	site_at_noon
	quietly project set dept --member '*'
	quietly project set lab --manager lea
	sql "INSERT INTO members (project, \"user\", role, is_confirmed) SELECT project, 'eve', role, 0 FROM members WHERE project = 'students'"
	cap --project students --user eve --max-credits 10
	sql "UPDATE limits SET set_in = 'lab'"
	ran 1 eve dept 60 3
	quietly admit --user eve --project dept --time 1:00:00 --cores 99
	ran 2 eve students -86400 1
	fails 4 "has 7.00 left" admit --user eve --project dept --time 1:00:00 --cores 8
}

@test "the queue's jobs are given what is left of a cap in order of submission" {
	site_at_noon
	cap --project lab --user bob --max-credits 100
	log queue 'JobID|User|Account|State|Submit|Start|End|NCPUS|Timelimit' \
		"1_[1-3]|bob|lab|PENDING|$midnight|Unknown|Unknown|20|01:00:00" \
		"2|bob|dept|PENDING|$((midnight + 1))|Unknown|Unknown|41|01:00:00" \
		"3|bob|students|PENDING|$((midnight + 2))|Unknown|Unknown|40|01:00:00"
	quietly import queue
	start_server
	review=$(curl -s --unix-socket "$socket" -d '' http://localhost/api/v1/queue-review)
	same "$(jq -r '[.[].verdict] | join(" ")' <<<"$review")" "go wait go"
	[[ $review == *"has 40.00 left until $tomorrow (0.00 spent, 0.00 held, 60.00 for jobs that are ahead of this one)"* ]]
}

#!/usr/bin/env bats
# Among many users, one user's or project's runs are found by their places and not by time. The answers are the same.
# This suite runs on both engines.
load bank

# Each listing is held to the rows that the listing of everybody has for that user or project.
listings_agree() {
	local window fields=user,project,jobid,start,state
	for window in '--since 2025' '--since 2025-02-10T13:00 --until 2025-11' ''; do
		# shellcheck disable=SC2086
		corehour jobs --csv --noheader -X -o $fields ${window:--j $(seq -s, 2000)} >all
		# shellcheck disable=SC2086
		same "$(corehour jobs --csv --noheader -X -o $fields $window --user u0003)" "$(grep '^u0003,' all)"
		# shellcheck disable=SC2086
		same "$(corehour jobs --csv --noheader -X -o $fields $window --project p002)" "$(grep '^[^,]*,p002,' all)"
		grep -q '^u0003,' all
	done
	corehour db check >/dev/null
}

@test "one user's runs are all found, also after a move, an undo and a rebuild" {
	"$ROOT/bench/make-site-log" 2000 >year 2>/dev/null
	log running 'JobID|Cluster|User|Account|State|Submit|Start|End|NCPUS' \
		'1999000|alpha|u0003|p002|RUNNING|2025-01-02T00:00:00|2025-01-02T00:00:00|Unknown|1'
	quietly import year
	quietly project add p002
	listings_agree
	quietly bank reassign --job "$(awk -F'|' 'NR > 1 && $6 != "p002" && $1 ~ /^[0-9]+$/ { print $1; exit }' year)" p002
	listings_agree
	quietly import --undo
	quietly import running
	same "$(csv jobs jobid --user u0003 --since 2025-06)" 1999000
	quietly import --undo
	quietly import year
	listings_agree

	sql 'DELETE FROM run_places'
	same "$(csv jobs jobid --user u0003 --since 2025)" ''
	fails 1 "may lack runs" db check
	quietly db rebuild
	listings_agree
}

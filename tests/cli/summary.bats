#!/usr/bin/env bats
# This suite runs on both engines.
# shellcheck disable=SC2154 # start_server sets variables
load bank

setup_file() { "$ROOT/tests/helpers/make-two-years" 1200 "$BATS_FILE_TMPDIR"; }

# import_jobs CONDITION: those whose end, which is `end` there, meets a condition of awk's.
import_jobs() { awk -F'|' "{ end = \$10 } NR == 1 || ($1)" "$BATS_FILE_TMPDIR/jobs.psv" | quietly import -; }

site() {
	local line
	quietly rate set --per-core-hour 0.5 --per-gpu-hour 20 --since 2025
	quietly project import "$BATS_FILE_TMPDIR/projects.csv" --attributes department
	import_jobs 1
	while read -ra line; do quietly cluster set aurora "${line[@]}"; done <"$BATS_FILE_TMPDIR/capacity.args"
}

agrees_with_report() { "$BATS_TEST_DIRNAME/summary_check.py" "$COREHOUR" "$@"; }

# ask QUERY OPTION...: puts a query of jq's to the summary.
ask() { corehour summary --json "${@:2}" 2>notes | jq -r "$1" | paste -sd ' '; }

WINDOWS='.[0] | .since, .until, .previous_since, .previous_until | .[:10]'

@test "every figure is what report says, and the totals are the log's" {
	site
	same "$(agrees_with_report -- --since 2026 --until 2027)" \
		"total queue trend department project other_projects gpu_project other_gpu_projects cluster gpu_type partition size"
	same "$(ask '.[] | select(.figure == "jobs") | .value, .previous' --since 2026)" \
		"$(awk -F'|' '$1 ~ /^[0-9]+$/ { n[substr($10, 1, 4)]++ } END { print n[2026], n[2025] }' "$BATS_FILE_TMPDIR/jobs.psv")"
	run corehour summary --since 2026
	[[ ${lines[0]} =~ ^figure\ +2026-01-01\ to\ 2026-12-31\ +2025-01-01\ to\ 2025-12-31\ +change$ ]]
	[[ $output =~ utilisation\ +[0-9.]+%\ +[0-9.]+%\ +[-+][0-9.]+\ points ]]
	same "$(corehour summary --since 2026 --csv | head -1)" \
		section,name,figure,value,previous,change,since,until,previous_since,previous_until
}

@test "through the server, a member gets what report would tell them" {
	site
	quietly project set climate --member clima0
	token=$(corehour token create --user clima0 2>>messages)
	start_server --listen 127.0.0.1:0
	export COREHOUR_SERVER=$url COREHOUR_TOKEN=$token
	[[ $(agrees_with_report --project climate -- --since 2026) == *" user "* ]]
	same "$(ask '.[] | select(.section == "user" and .figure == "jobs") | .name' --since 2026 --project climate --all)" clima0
	grep -q "only what clima0 may see" notes
	corehour summary --since 2026 --html page.html 2>>messages
	same "$(grep -oE '"(clima[0-9]+|plasma|Physics)"' page.html | sort -u)" '"clima0"'
}

@test "the period before is as long, and is cut where this one is" {
	import_jobs 'end < "2026-07-15"'
	same "$(ask "$WINDOWS" --since 2026-04 --until 2026-07)" "2026-04-01 2026-07-01 2026-01-01 2026-04-01"
	same "$(ask "$WINDOWS" --since 2026-03-20 --until 2026-04-09 --tz Europe/Berlin)" "2026-03-20 2026-04-09 2026-02-28 2026-03-20"
	same "$(ask "$WINDOWS" --since 2026-04 --until 2026-07 --compare year)" "2026-04-01 2026-07-01 2025-04-01 2025-07-01"
	fails 2 "at most a year" summary --since 2025 --until 2027 --compare year
	printf '[corehour]\nfiscal_year_start = April\n' >corehour.conf
	same "$(ask "$WINDOWS" --fiscal-year 2027)" "2026-04-01 2026-07-15 2025-04-01 2025-07-15"
	same "$(ask "$WINDOWS" --since 2026)" "2026-01-01 2026-07-15 2025-01-01 2025-07-15"
	grep -q "the store ends before the period does" notes
	same "$(ask '.[] | select(.figure == "cost" or .figure == "utilisation") | .value' --since 2026)" null
	agrees_with_report -- --since 2026-05 --until 2026-06
}

@test "a year that is not over is set against the same part of the one before" {
	awk -v now="$(date +%s)" 'BEGIN {
		print "JobID|User|State|Start|End|NCPUS"
		for (i = 1; i < 600; i++) printf "%d|al|COMPLETED|%d|%d|1\n", i, now - i * 86400, now - i * 86400 + 60
	}' | quietly import -
	# A leap day may be in either.
	same "$(ask '.[] | select(.figure == "jobs") | .value > 80 and (.value - .previous | fabs) <= 2' --since now-3M/M)" true
	grep -q "the period is not over" notes
}

@test "a year that is missing or partly stored gives no change" {
	compared='map(select(.previous != null or .change != null)) | length'
	quietly rate set --per-core-hour 9 --since 2025-06
	import_jobs 'end >= "2026"'
	same "$(ask "$compared" --since 2026 --all)" 0
	grep -q "the period before is not stored" notes
	# One long run does not make a year stored.
	record 999999 physics 2024-12-30 9000 1
	import_jobs 'end >= "2025-02" && end !~ /^2025-0[56]/'
	same "$(ask "$compared" --since 2026 --all)" 0
	grep -qE "before is only partly stored.* from 2025-01-01 to 2025-0.-.. or from 2025-0[45]-.. to 2025-0[67]" notes
	same "$(ask "$compared" --since 2025 --all)" 0
	grep -q "the period is only partly stored" notes
	import_jobs 1
	[[ $(ask "$compared" --since 2026) -gt 8 ]]
	awk -F'|' 'NR == 1 || $10 >= "2026"' "$BATS_FILE_TMPDIR/jobs.psv" | sed 's/|aurora|/|borealis|/' | quietly import --force -
	fails 0 "the changes hold only if borealis was out of service from 2025-01-01 to 202" summary --since 2026
	[[ $output != *"if aurora"* ]]

	same "$(ask '.[] | select(.figure == "cost") | .value > 0, .previous, .change' --since 2026)" "true null null"
	grep -q "cost is not compared" notes
	fails 0 "no run that ended in the period matches" summary --since 2026 --project climat
	same "$(ask '.[] | select(.figure == "jobs") | .value' --since 2026 --file "$SACCT")" 29
	fails 1 "no stored run ended from 2020-01-01 to 2020-12-31" summary --since 2020
}

@test "departments are an attribute, else the top of the tree, else left out" {
	departments() { ask '.[] | select(.section == "department" and (.figure == "by" or .figure == "jobs")) | .name' --since 2026 --all "$@"; }
	import_jobs '/climate|ocean|plasma|lattice/'
	same "$(departments)" ""
	quietly project add science
	for name in climate ocean plasma lattice-qcd; do quietly project add $name --parent science; done
	same "$(departments)" "project science"
	quietly user set clima0 --attr faculty=Arts --attr "Cost centre=4711"
	same "$(departments)" "user.faculty null Arts"
	quietly project set science --attr faculty=Science
	same "$(departments)" "project.faculty Science"
	same "$(departments --department "COST centre")" "user.cost_centre null 4711"
	fails 2 'no project or user has "campus"' summary --all --department campus
	fails 2 "need --html or --all" summary --department faculty
	fails 2 "must be later" summary --since 2026 --until 2025
	fails 2 "is no web page" summary --since 2026 --html "$BATS_FILE_TMPDIR/projects.csv"
}

#!/usr/bin/env bats
# Attributes as dimensions, fields and filters. tests/unit/attribute_reports.c holds their sums to a plain computation.
# shellcheck disable=SC2154,SC2030,SC2031 # bank.bash sets url; each test has its own variables
# This suite runs on both engines.
load bank
load procs

# Alice moves at the start of 2 March in Kathmandu, which is 18:15 UTC on the 1st. That is in the middle of her job 1
# and of its process, and between two short processes. Job 2 is in a project that she is no member of.
make_people() {
	log corehour.conf '[corehour]' 'tz = Asia/Kathmandu' 'munge_socket = /nonexistent'
	quietly project add science --attr pi=ada
	quietly project add lab --parent science --member alice,bob,cy --manager mia --attr grant=R01 --description Lasers
	quietly project set lab --attr grant=R02 --since 2025-03-02
	quietly project add secret --attr grant=X9
	quietly user set alice --full-name 'Lee, Alice' --email alice@example.org --attr department=physics
	quietly user set alice --attr department=Økonomi --since 2025-03-02
	quietly user set bob --full-name '=Bob' --attr department=physics
	log jobs.psv 'JobID|User|Account|Cluster|State|Submit|Start|End|AllocCPUS|NodeList' \
		'1|alice|lab|c|COMPLETED|2025-03-01T09:00:00|2025-03-01T17:15:00|2025-03-01T21:15:00|1|n1' \
		'1.batch||lab|c|COMPLETED|2025-03-01T17:15:00|2025-03-01T17:15:00|2025-03-01T17:20:00|1|n1' \
		'2|alice|secret|c|COMPLETED|2025-03-01T09:00:00|2025-03-01T10:00:00|2025-03-01T11:00:00|10|n2' \
		'3|bob|lab|c|COMPLETED|2025-03-01T09:00:00|2025-03-01T10:00:00|2025-03-01T11:00:00|100|n3' \
		'4|cy|lab|c|COMPLETED|2025-03-01T09:00:00|2025-03-01T19:00:00|2025-03-01T20:00:00|1000|n4'
	log passwd alice:x:61001:100 bob:x:61002:100
	pacct hosts/n1/pacct 'sed 61001 2025-03-01T18:10:00 1 0.5' 'sed 61001 2025-03-01T18:20:00 1 0.25' \
		'vasp 61001 2025-03-01T18:00:00 3600 64' 'tmux 61002 2025-03-01T19:00:00 60 2'
	quietly import --tz UTC jobs.psv
	quietly import --passwd-file passwd hosts
}

hours() { csv report "$1,core_hours" --by "$1" "${@:2}"; }

assert_sums() {
	same "$(hours user.department)" ',1000 physics,111 Økonomi,3'
	same "$(hours user.department,project.grant --where project.pi=ada)" ',R02,1000 physics,R01,101 Økonomi,R02,3'
	same "$(by user.department)" 'physics,2,18.5 Økonomi,2,48.25'
	same "$(by project.grant)" 'R01,1,16.5 R02,2,48.25 ,1,2'
	same "$(usage --where user.department=physics --where project.grant=R01)" 1,16.5
}

@test "usage stays with the value of its time, also once it has expired" {
	make_people
	assert_sums
	same "$(hours project,project.grant --tree --project science)" 'science,R01,101 science,R02,1003 lab,R01,101 lab,R02,1003'
	same "$(csv report project,project.description --by project --tree)" 'science, lab,Lasers secret,'
	same "$(csv report user,user.full_name --by user --user alice,bob)" "bob,'=Bob alice,\"Lee, Alice\""
	[[ $(corehour report --by user.department --top 1) == *'(none)'*'1,000'*others*114*total*1,114* ]]

	same "$(csv jobs job,user.department,project.grant --user alice)" '1,Økonomi,R02 1.batch,,R02 2,physics,X9'
	same "$(csv jobs job --where user.department=physics)" '2 3'
	same "$(csv jobs job --where user.department=physics --last 1)" 3
	same "$(csv procs command,user.department,project.grant --list)" 'tmux,physics, vasp,Økonomi,R02 sed,Økonomi,R02 sed,physics,R01'
	same "$(csv procs command --list --where project.grant=R01)" sed

	quietly expire --older-than 30d --archive old/
	same "$(csv jobs job)" ''
	assert_sums
}

@test "a run with no date, a process that fits two projects, and a refund" {
	make_people
	log more.psv 'JobID|User|Account|Cluster|State|Submit|Start|End|AllocCPUS|NodeList' \
		'5|alice|secret|c|COMPLETED|2025-03-01T09:00:00|2025-03-01T18:19:00|2025-03-01T18:21:00|1|n1'
	log undated.psv 'JobID|User|Account|Cluster|State|Submit|Elapsed|AllocCPUS' '6|alice|lab|d|COMPLETED|2025-04-01T00:00:00|01:00:00|7'
	quietly bank deposit lab 5000 --since 2025 --recharge
	quietly import --tz UTC more.psv undated.psv
	same "$(hours user.department --cluster d) $(csv jobs user.department --cluster d)" 'physics,7 physics'
	same "$(csv report resource_hours --resource cpu --cluster d --where user.department=physics)" 7
	same "$(csv report jobs --resource cpu --cluster d --where user.department=økonomi)" 0
	same "$(by project.grant --command sed)" '(ambiguous),1,0.25 R01,1,0.5'
	same "$(rows job bank refund --cluster c --where user.department=økonomi,project.pi=ada --dry-run)" 1
}

@test "--where takes lists and any capitals, and a slip is explained" {
	make_people
	same "$(csv report core_hours --where ' User.Department = ØKONOMI, (none)')" 1003
	same "$(csv report core_hours --where user.department=økonomi --where 'user.department=(none)')" 1003
	same "$(csv report core_hours --where user.department=physics,project.grant=R01,R02)" 101
	same "$(csv report core_hours --where 'user.full_name=Lee\, Alice')" 14
	same "$(hours USER.Department --user bob)" physics,100

	local names='the attributes are user.full_name project.description user.department project.grant project.pi'
	fails 2 "there is no attribute \"user.departmnet\"; $names" report --by user.departmnet
	fails 2 "$names" jobs --fields job,project.department
	fails 2 "$names" procs --where user.department=physics --where pi=ada
	fails 2 'such as user.department=physics, not "project.pi"' report --where user.department=physics --where project.pi
	fails 2 'an empty value for user.department' report --where user.department=
	fails 2 'only with a single =' report --where 'user.department!=physics'
	fails 2 'user.department is a field only if it is in --by' report --by user --fields user,user.department
	fails 2 'which --file does not read' report --by user.department --file jobs.psv
	fails 0 user.NAME procs --help-fields
}

@test "attributes show nobody more than they may see" {
	make_people
	start_server --listen 127.0.0.1:0
	local alice mia
	alice=$(corehour token create --user alice 2>/dev/null) mia=$(corehour token create --user mia 2>/dev/null)
	fails 2 'addresses are in no report' report --by user --fields user,user.email
	fails 2 'addresses are in no report' jobs --where user.email=alice@example.org

	# A member gets the project's totals by its attributes, but by a user's only her own usage.
	export COREHOUR_TOKEN=$alice
	same "$(hours project.grant)" 'R02,1003 R01,101 (hidden),10'
	same "$(csv report core_hours --where project.grant=R02 --since 2025-03-01T19:59Z --until 2025-03-01T20:00Z)" 1003
	same "$(hours user.department --project lab)" 'Økonomi,3 physics,1'
	same "$(hours user.full_name --project lab)" '"Lee, Alice",4'
	same "$(hours project --where user.department=physics)" 'secret,10 lab,1'
	same "$(hours project --where 'user.department=(none)')" ''
	same "$(csv jobs job --where project.grant=X9)$(csv jobs job --where 'user.department=(none)')" ''
	same "$(csv jobs project.grant --jobs 2)" '(hidden)'
	same "$(by user.department)" 'physics,1,16.5 Økonomi,2,48.25'

	same "$(curl -s --noproxy '*' -H "Authorization: Bearer $mia" \
		"$url/api/v1/report?by=user.department&fields=user.department,core_hours&where=project.pi%3Dada&where=project.grant%3DR01" |
		jq -c .)" '[{"user.department":"physics","core_hours":101}]'
}

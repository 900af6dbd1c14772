#!/usr/bin/env bats
# This suite runs on both engines.
# shellcheck disable=SC2154 # start_server sets url
load bank

past() { rows value,since,until "$1" show "$2" --history; }
changes() { rows "$1,field,old,new,since" "$1" import "${@:2}"; }
today() { date +%F; }

# refused KIND WORDS LINE...: a file of these lines changes nothing.
refused() {
	local before
	before=$(corehour "$1" list --csv)
	log bad "${@:3}"
	fails 1 "$2" "$1" import bad
	same "$(corehour "$1" list --csv)" "$before"
}

# Sets the site's zone to one in which it is about noon, so that no test sees the day change.
at_noon() {
	local east=$((12 - 10#$(date -u +%H)))
	TZ=$(printf 'Etc/GMT%+d' $((-east)))
}

@test "a first value holds for all time, a later one from its day, and either can be ended or corrected" {
	at_noon
	same "$(rows field,old,new,since user set ann --attr 'Cost Centre:= physics ')" "cost_centre,,physics,always"
	quietly user set ann --attr cost-centre=biolgy
	same "$(past user ann)" "physics,always,$(today) biolgy,$(today),"
	quietly user set ann --attr cost_centre=chemistry --since 2025-03-01T15:00
	quietly user set ann --attr user.cost_centre=biology --correct
	quietly user set ann --attr cost_centre=Physics --correct --since 2020
	quietly user set ann --attr cost_centre= --since 2100
	same "$(past user ann)" "Physics,always,2025-03-01 chemistry,2025-03-01,$(today) biology,$(today),2100-01-01"
	same "$(rows new user set ann --attr cost_centre=biology)" ""

	quietly user set ann --attr typo=1
	quietly user set ann --attr typo= --correct
	same "$(corehour user list --csv | paste -sd ' ')" "user,full_name,email,cost_centre ann,,,biology"

	for order in '2020=a 2022=b 2024=a' '2024=a 2020=a 2022=b'; do
		for step in $order; do quietly user set "u${order::4}" --attr "x=${step#*=}" --since "${step%=*}"; done
		same "$(past user "u${order::4}")" "a,always,2022-01-01 b,2022-01-01,2024-01-01 a,2024-01-01,"
	done
}

@test "an attribute's day is the site's, wherever the caller is" {
	log corehour.conf '[corehour]' 'tz = Asia/Tokyo'
	quietly user set ann --attr x=a
	quietly user set ann --attr x=b --since 2025-03-01 --tz America/Los_Angeles
	log in user,x,since ann,c,2025-04-01
	quietly user import in --tz America/Los_Angeles
	same "$(sql 'SELECT since FROM user_attributes ORDER BY since' | paste -sd ' ')" "0 1740754800 1743433200"
}

@test "bad names, values and addresses are refused" {
	fails 2 "is not NAME=VALUE" user set ann --attr physics
	fails 2 "cannot be an attribute" user set ann --attr E-Mail=x
	fails 2 "cannot be an attribute" project add lab --attr members=ann
	fails 2 "holds an address" user set ann --attr contact='write to ann@example.org'
	fails 2 "holds an address" user set ann --full-name 'Ann <ann@example.org>'
	fails 2 "is not one address" user set ann --email 'ann@example.org, bob@example.org'
	fails 2 "is not one address" user set ann --email $'ann@example.org\nBcc: bob'
	fails 2 "gives x twice" user set ann --attr x=1 --attr X=2
	fails 2 "limit of 254 characters" user set ann --attr "x=$(printf '%0255d' 0)"
	fails 2 "limit of 64 characters" user set ann --attr "$(printf '%065d' 0)=x"
	fails 2 "over the limit of 100" user set ann --attr=a{0..100}=x
	fails 2 "only for --attr" user set ann --full-name Ann --since 2025
	same "$(rows user user list) $(rows project project list)" " "
}

@test "a full name is the system's unless it is set" {
	local user name
	IFS=: read -r user name < <(getent passwd | cut -d: -f1,5 | grep -E '^[a-z_-]+:[A-Za-z][A-Za-z ]*$' | tail -1)
	quietly project add lab --member "$user"
	same "$(rows user,full_name user list)" "$user,$name"
	quietly user set "$user" --full-name '=Ann' --email 'Ann Lee <ann@example.org>'
	same "$(rows full_name,email user show "$user")" "'=Ann,ann@example.org"
	quietly user set "$user" --full-name ''
	same "$(rows full_name,email user show "$user")" "$name,ann@example.org"
}

@test "projects inherit, and their list imports again without ending that" {
	quietly project add science --attr grant=A --attr budget=big
	quietly project add lab --parent science --attr grant=B --since 2025-03
	quietly project add team --parent lab
	quietly project set lab --attr grant= --since 2026
	same "$(rows attribute,value,since,until,set_on project show team --history)" \
		"budget,big,always,,science grant,A,always,2025-03-01,science grant,B,2025-03-01,2026-01-01,lab grant,A,2026-01-01,,science"

	corehour project list --csv >list.csv
	same "$(rows changes project import list.csv)" 0
	use_new_store other
	quietly project import list.csv
	same "$(corehour project list --csv)" "$(cat list.csv)"
	quietly project set science --attr grant=C
	same "$(rows project,project.grant,project.budget project list)" "lab,C,big science,C,big team,C,big"
}

@test "a file with days for a parent and none for its child changes nothing on a later day" {
	log in project,parent,grant,since a,,A, a,,B,2090-01-01 b,a,A, 'c,a,(none),' c,a,C,2024-01-01
	quietly project import in --attributes grant
	same "$(rows changes project import in) $(rows changes project import in --since 2095)" "0 0"
	same "$(past project b) $(past project c)" "A,always, A,always,2024-01-01 C,2024-01-01,"
}

@test "user import shows its changes, can be tried, and can be repeated" {
	at_noon
	quietly project add lab --member bob
	printf '%b\r\n' '\xef\xbb\xbfStaff list;;;;' '' 'Login;Full Name;E-Mail;Dept.;Valid from' 'ann;;;chemistry;01.03.2025' \
		'ann;"Lee; Ann";ann@example.org;physics;' 'Bob;;N/A;biology ;' 'cy;;;(none);' 'cy;;;art;15 Mar 2025' 'Total;;;4;' >in
	local all='ann,full_name,,"Lee; Ann", ann,email,,ann@example.org, ann,dept,,physics,always'
	all+=' ann,dept,physics,chemistry,2025-03-01 bob,dept,,biology,always cy,dept,,art,2025-03-15'
	same "$(changes user in --dry-run)" "$all"
	same "$(rows user user list)" bob
	same "$(changes user in)" "$all"
	said "new, with no jobs or projects yet: ann, cy"
	same "$(changes user in)$(changes user in --since 2100)" ""
	corehour user list --csv >list.csv
	same "$(changes user list.csv)" ""

	log in user,dept bob,physics cy, ann,'(none)'
	same "$(changes user in --since 2026-02-01 --dry-run)" "ann,dept,chemistry,,2026-02-01 bob,dept,biology,physics,2026-02-01"
	same "$(changes user in)" "ann,dept,chemistry,,$(today) bob,dept,biology,physics,$(today)"
	same "$(changes user in)" ""

	refused user 'line 3: the dept of dan is "b" here, but "a" in an earlier row' user,dept dan,a dan,b
	refused user 'line 3: the date "3/4/2025" could have' user,dept,since dan,a, eve,b,3/4/2025
	refused user 'line 2: work_email holds an address' 'user,Work email' dan,dan@example.org
	refused user 'the column "sinse" is none of' user,dept,sinse dan,a,2025-01-01
	refused user 'say in the column since when "x" began' user,dept,since bob,x, bob,y,2025-01-01
	refused user 'is not CSV with a column named user' name,dept Dan,a
}

@test "project import takes attributes and Slurm's organizations, and shows its changes" {
	at_noon
	quietly project import "$SLURM/sacctmgr-dump.cfg"
	same "$(rows project,project.organization project list)" "chem,science physics,science science,science"
	log dump "Parent - 'science'" "Account - 'chem':Description='Wet lab':Organization='school of chemistry'"
	same "$(changes project dump --changes)" "chem,description,,Wet lab, chem,organization,science,school of chemistry,$(today)"

	log in 'Project,Members,Grant No.,project.status' physics,eve,R01,new art,,NEA,
	local all='physics,members,,eve, art,state,,active, art,grant_no,,NEA,always physics,grant_no,,R01,always physics,status,,new,always'
	same "$(changes project in --dry-run --attributes grant-no)" "$all"
	fails 1 "there is no project" project show art
	same "$(rows projects,new,changes project import in --attributes 'Grant No') $(rows projects,new,changes project import in)" "2,1,5 2,0,0"
	said "new attributes: project.grant_no, project.status"

	# Members would see a new attribute, so only the one that the store has is taken unasked.
	log in 'Project,Notes,Grant No.,Bank account,Since' 'physics,do not renew,R02,DE89,' 'The Lab,new,,,spring 2019'
	same "$(changes project in --changes)" "The Lab,state,,active, physics,grant_no,R01,R02,$(today)"
	said "passed over the columns notes,bank_account;"
	log in project,Budget art,big
	same "$(changes project in --dry-run --attributes budget)" art,budget,,big,always
	for heading in Memebers mangers 'Lab members' Status Budget; do
		refused project "the column \"$heading\" is none of" "project,$heading" physics,x
	done
}

@test "old files follow renames, and bring no erased person back" {
	log people user,name,email ann,'Ann Lee',ann@example.org bob,'Bob Ng',bob@example.org
	log projects project,members,description,pi,parent 'lab,"ann,bob",Lab of Ann Lee,ann,' team,,,,lab
	quietly project import projects --attributes pi
	quietly user import people
	quietly user rename bob rob
	quietly project rename lab centre
	quietly user erase ann --yes
	same "$(changes user people)$(changes project projects --changes)" ""
	said "passed over 1 row of erased users"
	same "$({ corehour user list --csv && corehour project list --csv; } | grep -ciw ann)" 0
	same "$(rows user,email user show bob)" rob,bob@example.org
	fails 1 "there is no user" user show ann
	fails 1 "has been erased" user set ann --attr x=1
	fails 1 "lab is a former name of centre" project add lab
}

@test "addresses and attributes reach only those who need them, and only administrators set them" {
	log corehour.conf '[corehour]' 'munge_socket = /nonexistent' '[server]' 'administrators = boss' 'auditors = ada'
	quietly project add science --manager mia --attr grant=A
	quietly project add physics --parent science --member bob,cy
	quietly project add open --member '*' --manager max
	record 1 open 2025-03-01T00:00:00 1 1
	log in user,name,email,dept alice,A,a@x.org,d1 bob,B,b@x.org,d2 cy,C,c@x.org,d3 zed,Z,z@x.org,d4
	quietly user import in
	for user in mia max bob ada boss; do corehour token create --user "$user" >"$user.token" 2>/dev/null; done
	start_server --listen 127.0.0.1:0
	as() { COREHOUR_TOKEN=$(<"$1.token") COREHOUR_SERVER=$url "${@:2}"; }
	seen() { as "$1" rows user,full_name,email,dept user list "${@:2}" | sed -E 's/ ?m(ia|ax),[^ ]*//g'; }

	same "$(seen ada)" "alice,A,a@x.org,d1 bob,B,b@x.org,d2 cy,C,c@x.org,d3 zed,Z,z@x.org,d4"
	same "$(seen ada --project science)" "bob,B,b@x.org,d2 cy,C,c@x.org,d3"
	same "$(seen mia)" "bob,B,b@x.org,d2 cy,C,c@x.org,d3"
	same "$(seen max)" "alice,A,,d1"
	same "$(seen bob)" "bob,B,b@x.org,d2 cy,C,,"
	as mia fails 4 "in none of your projects" user show zed
	as max quietly project set open --member zed,alice
	as max quietly project set open --member zed
	as mia quietly project set physics --member bob
	same "$(seen max) $(seen mia --project science)" "alice,A,a@x.org,d1 zed,Z,, bob,B,b@x.org,d2 cy,C,c@x.org,d3"
	as boss quietly project set open --member zed
	same "$(as max rows email user show zed)" z@x.org
	as bob fails 4 "only to their projects' managers" user show cy --history
	as bob fails 4 "only for administrators" user set bob --email b@y.org
	as mia fails 4 "only an administrator may give --attr" project set physics --attr grant=B
	same "$(as boss rows field,new user set bob --attr a=1 --attr b=2,3)" 'a,1 b,"2,3"'
	same "$(as boss changes user - --dry-run <<<$'user,a\ncy,1') $(seen boss --project physics)" \
		"cy,a,,1,always bob,B,b@x.org,d2 cy,C,c@x.org,d3"
}

#!/usr/bin/env bats
# This suite runs on both engines.
load bank

tree() { rows project,parent,members project list; }

# refused WORDS LINE...: a file of these lines changes nothing.
refused() {
	local before
	before=$(corehour project list --csv)
	log in "${@:2}"
	fails 1 "$1" project import in
	same "$(corehour project list --csv)" "$before"
}

@test "a dump's (null) is no project" {
	same "$(rows projects project import "$ROOT/tests/data/billing/default-null.cfg") $(tree)" "1 phys,,ann"
}

@test "a dump's clusters and accounts are in lower case, and its users are not" {
	log in "Cluster - 'Hydra'" "Parent - 'Root'" "Account - 'Science':Fairshare=5" "Parent - 'SCIENCE'" "Account - 'Phys'" \
		"Parent - 'phys'" "User - 'Ann':DefaultAccount='PHYS':Coordinator='Science,(null)'"
	quietly project import in
	same "$(rows project,parent,managers,default_for,share project list)" "phys,science,,Ann@hydra, science,,Ann,,hydra=5"
	refused 'there is no project "sceince" to be the parent' "Parent - 'sceince'" "Account - 'chem'"
	refused '"Acount" is none of' "Parent - 'root'" "Acount - 'chem'"
}

@test "lines may end in a lone CR, and a quoted cell may have line breaks" {
	for end in '\r' '\r\n' '\n'; do
		use_new_store "s${#end}${end: -1}"
		printf '%b' "project,members,description${end}a,\"ann${end}bob\",\"one${end}# \"\"two\"\"${end}${end}three\"${end}b,,x$end" >in
		quietly project import in
		same "$(corehour project list --json | jq -c 'map([.project, .members, .description])')" \
			'[["a","ann,bob","one\n# \"two\"\n\nthree"],["b",null,"x"]]'
	done
	corehour project list --csv | quietly project import - --db other.db
	same "$(corehour project list --db other.db --json)" "$(corehour project list --json)"
	refused "line 2: a quote is not closed" project,description 'c,"open' d,x
	refused "line 2: a quoted cell goes on after" project,description 'c,"5 inch' 'd,"6 inch'
}

@test "a parent must exist or have a row, in any capitals" {
	log in project,parent physics,Science science, chem,SCIENCE
	quietly project import in
	log in project,parent,members Physics,,ann
	same "$(rows new project import in) $(tree)" "0 chem,science, physics,science,ann science,,"
	refused 'in: line 3: there is no project "sceince" to be the parent' project,parent art, bio,sceince
}

@test "two projects that differ only in case survive an export" {
	log in project,members Phys,ann phys,bob '#42,cy'
	quietly project import in
	said 'Phys and phys are two projects'
	said 'line 4 begins with #'
	quietly project import in
	same "$(tree)" "Phys,,ann phys,,bob"
}

@test "totals and repeated headers are no projects" {
	log in project,parent,share a,,1 'a Total,,1' project,parent,share b,,2 TOTAL,,3 ',Grand total:,3'
	log more 'Members;Name' 'ann;c' 'bob;total'
	echo '```' >>in
	quietly project import in more
	same "$(tree)" "a,, b,, c,,ann total,,bob"
	said "line 6 is a total"
	refused '"Total" looks like a total' project,description d, 'Total,All projects'
	refused '"Exported on 1 May" looks like a remark' project,parent d, 'Exported on 1 May,'
}

@test "a column that could be misread is refused, unless it is passed over" {
	quietly project add a
	refused 'the column "Memebers" is none of' project,Memebers a,ann
	refused 'column 2 holds "ann" but has no name' project,,parent a,ann,
	refused 'two columns give its project' project,name 'a,The A team'
	log in project,name,Budget,members,users,notes 'a,The A team,5,ann,bob,'
	quietly project import in --ignore-columns budget,name
	same "$(tree)" 'a,,"ann,bob"'
	log in 'Project Name,Project,members' 'The A team,a,cy'
	quietly project import in
	same "$(tree)" 'a,,"ann,bob,cy"'
}

@test "what pandas and R add is passed over" {
	log in '"","project","parent","members","active"' '"1","a",NA,NA,TRUE' '"2","b","a","ann",FALSE'
	quietly project import in
	same "$(rows project,parent,members,state project list)" "a,,,active b,a,ann,closed"
}

@test "rows of one project add members, and must agree on the rest" {
	log in project,parent,member top,, a,top,ann a,top,bob a,,cy
	quietly project import in
	same "$(tree)" 'a,top,"ann,bob,cy" top,,'
	refused 'line 3: the parent of b is "a" here, but "top" in an earlier row' project,parent b,top b,a
	refused 'the share of b is "2" here' project,share b,1 b,2
}

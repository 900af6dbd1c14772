#!/usr/bin/env bats
# `user rename` and `project rename`.
# This suite runs on both engines.
load renames

@test "a renamed user keeps all history, and the old name follows" {
	site
	before=$(figures)
	same "$(rows outcome user rename zelda link)" renamed
	said "1 token or session of zelda had to be revoked"
	said "pi=zelda of lab"
	same "$(by_user) $(by_user --user zelda)" "bob,1 link,5 link,5"
	same "$(rows user,processes procs --by user --sort user)" "bob,1 link,3"
	same "$(rows managers,default_for project list | cut -d' ' -f1) $(rows user limit list)" "link,link link"
	same "$(rows user.dept,jobs report --by user.dept) $(rows full_name user show link)" "physics,6 Zelda Hyrule"
	same "$(rows id token list)$(sql 'SELECT "user" FROM claims')" link
	[[ $(corehour job 1) == *link* ]]

	import_all
	same "$(figures)" "$before"
	fails 4 "8" admit --user zelda --cores 9
	log later.psv "$COLUMNS_OF_JOBS" "$(job 6 more zelda lab 2025-04-01)" "$(job 1.1 late '' lab 2025-03-01)"
	quietly import later.psv
	same "$(by_user)" "bob,1 link,6"
	quietly import --undo
	same "$(by_user) $(totals)" "bob,1 link,5 $(head -1 <<<"$before")"

	same "$(rows outcome user rename link zelda) $(rows outcome user rename link zelda)" "renamed done before"
	same "$(by_user --user link) $(rows user procs --by user --sort user)" "zelda,5 bob zelda"
	store_is_sound
}

@test "a merge keeps the higher role, and refuses settings that clash" {
	site
	quietly project add other --default-for bob
	fails 1 "different default projects" user rename zelda bob
	quietly project set lab --default-for bob
	same "$(rows outcome user rename zelda bob) $(by_user)" "merged bob,6"
	same "$(rows members,managers project list)" "bob,bob bob, bob,"
	same "$(rows user,full_name user list)" "bob,Zelda Hyrule"
	fails 1 "there is no user \"nobody\"" user rename nobody x
	fails 1 "zelda is a former name of bob" user rename zelda x
	fails 2 "the same" user rename bob bob
	fails 2 "everybody" user rename bob '*'
	fails 2 "cannot name a user" user rename bob ' x'
	fails 2 "user erase" user rename bob erased-1
}

@test "a freed name is somebody new, and old logs still go to the renamed user" {
	site
	log corehour.conf '[server]' 'administrators = zelda'
	quietly user rename zelda link
	said "administrators still names zelda"
	log corehour.conf '[corehour]' 'cluster = c'
	token=$(corehour token create --user zelda 2>/dev/null)
	start_server
	same "$(COREHOUR_TOKEN=$token by_user)$(COREHOUR_TOKEN=$token rows user procs --by user)" ""
	# A hook that runs as the submitter still asks about the job as it will be charged.
	COREHOUR_TOKEN=$token corehour admit --user zelda --cores 2
	unset COREHOUR_SERVER

	quietly user rename zelda link --forget
	before=$(figures)
	import_all
	same "$(figures)" "$before"
	log later.psv "$COLUMNS_OF_JOBS" "$(job 6 more zelda lab "$(date -d tomorrow +%F)")"
	quietly import later.psv
	same "$(rows outcome user rename zelda link --forget)" "done before"
	same "$(by_user) $(by_user --user zelda)" "bob,1 link,5 zelda,1 zelda,1"
	same "$(rows user procs --by user --sort user)$(rows id token list)" "bob link"
}

@test "a renamed project keeps its books, and the old name follows" {
	site
	before=$(figures)
	fails 1 "cannot be merged" project rename lab zelda
	fails 1 "there is no project" project rename none x
	quietly project rename LAB astro
	same "$(rows project,parent,share project list)" "astro,,3 zelda,astro,"
	same "$(rows project,jobs report --by project --project lab) $(rows project limit list)" "astro,6 astro"
	same "$(rows project.pi report --by project.pi)" zelda
	import_all
	quietly bank deposit lab 100 --since 2025-01-01 --id grant-zelda
	quietly bank deposit astro 100 --since 2025-01-01 --id grant-zelda
	fails 1 "for something else" bank deposit zelda 100 --since 2025-01-01 --id grant-zelda
	same "$(figures)" "$before"

	quietly bank charge --job 9 --user zelda --project lab --cores 2 --start 2025-04-01T10:00:00 --elapsed 1:00:00
	log later.psv "$COLUMNS_OF_JOBS" "$(job 9 more zelda Lab 2025-04-01)"
	quietly import later.psv
	same "$(rows spent,held balance astro)" 12,0
	fails 1 "former name" project add lab
	quietly project rename lab astro --forget
	quietly project add lab
	import_all
	same "$(rows project,jobs report --by project)" astro,7
	store_is_sound
}

@test "an archive's runs stay with their project, although its name was another's when they ran" {
	for project in one two; do quietly project add $project; done
	record 1 one 2025-03-01 1 1
	record 2 two 2025-03-01 1 2
	quietly project rename one first
	quietly project rename one first --forget
	quietly project rename two one
	quietly expire --older-than 1d --archive old.zst
	quietly import --undo
	quietly import --undo
	quietly project rename one second
	quietly import old.zst
	same "$(rows project,core_hours report --by project)" "second,2 first,1"
}

@test "fair share and sync work while the scheduler has the old names" {
	three_groups
	stand_ins
	flood
	counts=$(corehour sync --csv --noheader 2>>messages | cut -d, -f5-)
	before=$(rows job share apply --capacity 8 --dry-run)
	quietly project rename physics astro
	quietly user rename alice ada
	same "$(rows job share apply --capacity 8 --dry-run)" "$before"
	same "$(rows user,project share apply --capacity 8 --dry-run | tr ' ' '\n' | sort -u | xargs)" "ada,astro carol,chem dave,bio"
	same "$(corehour sync --csv --noheader 2>>messages | cut -d, -f5-)" "$counts"
	same "$(rows user,project jobs --state pd | tr ' ' '\n' | sort -u | xargs)" "ada,astro carol,chem dave,bio"
}

#!/usr/bin/env bats
# This suite runs on both engines.
load bank

refused() { fails 4 "$1" admit --user "${@:2}"; }

@test "project import reads sacctmgr dump, and can be repeated" {
	same "$(rows projects,new project import "$SLURM/sacctmgr-dump.cfg") $(rows new project import "$SLURM/sacctmgr-dump.cfg")" "3,3 0"
	same "$(rows project,parent,members,default_for,share project list)" \
		'chem,science,"carol,dave","carol@lab,dave@lab",lab=40 physics,science,"alice,bob,dave","alice@lab,bob@lab",lab=60 science,,,,lab=100'
}

@test "project import reads CSV as spreadsheets save it, and its own" {
	printf '\xef\xbb\xbfOur projects\r\n\r\nProject;Parent;Members;Manager;Active\r\nphysics;science;"alice, bob";carol;Yes\r\nscience;;;;\r\nold;;;;no\r\n;;;;\r\n' >in
	quietly project import in
	same "$(rows project,parent,state,members,managers project list)" 'old,,closed,, physics,science,active,"alice,bob,carol",carol science,,active,,'
	corehour project list --csv | quietly project import - --db other.db
	same "$(corehour project list --db other.db)" "$(corehour project list)"
	log in project,active new,yes bad,perhaps
	fails 1 'in: line 3: "perhaps" is neither active nor closed; nothing was imported' project import in
	fails 1 "there is no project" project show new
}

@test "report sums up the tree, and a move needs no import" {
	quietly import "$SACCT"
	quietly project import "$SLURM/sacctmgr-dump.cfg"
	same "$(rows project,users,core_seconds report --by project --tree)" "science,4,319 chem,2,69 physics,3,250"
	quietly project set chem --parent physics
	same "$(rows project,core_seconds report --by project --tree --project physics)" "physics,319 chem,69"
	same "$(corehour report --by project --tree -o core_seconds | tail -3 | paste -sd /)" \
		"    chem             69/---------  ------------/total               319"
	fails 1 "cannot be put under itself" project set science --parent chem
}

@test "a job with no project falls to the user's default, and then to its group" {
	record 1 '' 2025-02-01 1 1
	same "$(rows project jobs)" '""'
	quietly project add staff
	same "$(rows project report --by project)" staff
	quietly project add anywhere --default-for alice
	quietly project add here --default-for alice@default
	same "$(rows project jobs) $(rows project admit --user alice --cluster other)" "here anywhere"
}

@test "admit says what to do, and lists the user's projects" {
	quietly project add science --closed
	quietly project add old --parent science --member alice
	quietly project add physics --member alice
	quietly project add course --member '*'
	quietly project add chem --member carol
	quietly admit --user alice
	log corehour.conf '[bank]' 'require_project = true'
	refused "Every job must name a project. Submit it again with one. Your projects: course, physics." alice
	refused 'There is no project "fysics"' alice --project fysics
	refused "Project old is closed" alice --project old
	refused "alice is not a member of project chem" alice --project chem
	quietly admit --user anyone --project course
	quietly bank deposit physics 10
	quietly admit --user alice --project physics --time 5:00:00 --cores 2
	refused "may cost 15.00 credits" alice --project physics --time 5:00:00 --tasks 3
}

@test "warn-only mode lets the job through with a warning" {
	quietly project add physics
	log corehour.conf '[bank]' 'warn_only = true'
	run corehour admit --user alice --project physics --hook
	[[ $status == 0 && $output == $'physics\t'*"will soon be refused: alice is not a member"* ]]
}

@test "limits for a job" {
	quietly project add science
	quietly project add physics --parent science --member alice,bob
	quietly limit set --project science --max-cores 8 --max-time 2:00:00 --partitions short,gpu
	quietly limit set --user alice --max-gpus 1 --nodes 'n[1-4]'
	job=(--project physics --time 1:00:00 --partition short --nodelist n2)
	quietly admit --user alice "${job[@]}" --cores 8
	quietly admit --user bob "${job[@]}" --gpus 2
	refused "A job of project science may have at most 8 cores" bob "${job[@]}" --cores 9
	refused "may run for at most 2:00:00" bob "${job[@]/1:00:00/2:00:01}"
	refused "only the partitions short,gpu" bob "${job[@]/short/short,long}"
	refused "A job of alice may have at most 1 GPUs" alice "${job[@]}" --gpus 2
	refused "only the nodes n[1-4]" alice "${job[@]/n2/n[4-5]}"
	quietly limit set --project science --max-cores none
	quietly admit --user bob "${job[@]}" --cores 9
	fails 2 "--max-cores takes N or none" limit set --user bob --max-cores many
}

@test "limits on what is in use at once" {
	quietly project add science
	quietly project add physics --parent science --member alice,bob
	quietly limit set --project science --max-running-cores 10
	quietly limit set --project physics --user alice --max-running-jobs 1
	quietly bank hold --job 1 --user alice --project physics --cores 6
	refused "At most 1 jobs of alice in project physics" alice --project physics
	refused "At most 10 cores of project science may be in use at once, and 6 are now" bob --project physics --cores 5
	quietly bank charge --job 1 --elapsed 0:01:00
	quietly admit --user alice --project physics --cores 10
}

#!/usr/bin/env bats
# `project apply` on a stand-in for Slurm, and what `project import` leaves alone. tests/lab/slurm_sync.bats has real Slurm.
# The members are users that every system has: bin, daemon, lp, mail and nobody.
# This suite runs on both engines.
# shellcheck disable=SC2154 # bank.bash sets url
load bank

# slurm ROW...: Slurm has these associations, as account|user|parent|partition|QOS|priority|GrpJobs, of which the
# last may be left out. It takes changes, and makes none.
slurm() {
	mkdir -p bin answers
	ln -sf "$ROOT/tests/helpers/canned" bin/scontrol
	cat >bin/sacctmgr <<-'END'
		#!/bin/sh
		case $* in
		--immediate) tee -a answers/script | wc -l >>answers/batches; [ ! -e answers/refusal ] || { cat answers/refusal >&2; exit 1; } ;;
		*OnlyDefaults*) cat answers/defaults ;;
		*WOPLimits*) awk -F'|' -v OFS='|' '{ $21 = $21; print }' answers/associations ;;
		*) cat "answers/$4" ;;
		esac
	END
	cat >bin/squeue <<-'END'
		#!/bin/sh
		separator=$(echo "$*" | sed 's/.*JobArrayID:\([^,]*\),.*/\1/')
		awk -F'|' -v OFS="$separator" '{ $1 = $1; print }' answers/jobs
	END
	chmod +x bin/sacctmgr bin/squeue
	touch answers/{defaults,users,accounts,jobs}
	log answers/scontrol 'Configuration data' 'ClusterName             = lab'
	log answers/associations 'root|||' 'root|root||' "$@"
	export PATH=$PWD/bin:$PATH ANSWERS=$PWD/answers COREHOUR_SCHEDULER=slurm
}

plan() { rows action,account,user project apply --dry-run "$@" | sed 's/ \([a-z]* [a-z]*,\|none,\)/; \1/g'; }
planned() { corehour project apply --dry-run --csv | grep -qF -- "$1" || same "$(corehour project apply --dry-run --csv)" "...$1..."; }

@test "a removed member stays out through an import of a dump or a sheet, under any name" {
	quietly project import "$SLURM/sacctmgr-dump.cfg"
	quietly project set physics --remove-member bob,nobody --parent chem
	said 'physics has no member "nobody"'
	quietly user rename bob robert
	quietly project rename physics phys
	log sheet project,members,managers 'phys,robert,bob'
	quietly project import "$SLURM/sacctmgr-dump.cfg" sheet
	said "phys: passed over robert, who was removed in corehour"
	same "$(rows parent,members,default_for project show phys)" 'chem,"alice,dave",alice@lab'
	quietly project import "$SLURM/sacctmgr-dump.cfg" --overrule
	same "$(rows parent,members project show phys)" 'science,"alice,dave,robert"'
}

@test "an unknown member is warned of, and two names need a comma" {
	fails 0 "added nobdy, whom the system does not know" project add lab --member nobdy,nobody
	fails 2 'no user "dave erin"; put commas' project set lab --member 'dave erin'
	fails 2 'no user "dave;erin"' project set lab --manager 'dave;erin'
	log sheet project,members 'lab,daemon dv8 er1n' 'other,dv8'
	fails 0 "added dv8, er1n, whom" project import sheet
	same "$(rows members project show lab)" '"daemon,dv8,er1n,nobdy,nobody"'
}

@test "only what was removed or moved in corehour is removed or moved, and the rest is reported" {
	slurm 'old||root|' 'old|bin||' 'old|daemon||' 'old|lp||' 'old|mail||' 'old|nobody||' 'stray||old|' 'stray|bin||' \
		'loose||old|' 'loose|lp||' 'shut||root|' 'shut|daemon||' 'moved||root|'
	log answers/defaults 'bin|old' 'lp|old' 'nobody|old'
	log answers/users 'bin|None|old,stray' 'nobody|Operator|'
	log answers/jobs '7|7|RUNNING|old|lp|'
	quietly project add old --member bin,daemon,Daemon,lp,nobody,nobdy
	quietly project set old --remove-member bin,Daemon,lp,nobody
	quietly project rename old new
	quietly project add loose --member lp
	quietly project add shut --member daemon,mail --closed
	quietly project add Kid --parent new --default-for daemon --member '*'
	quietly project add moved --parent Kid
	quietly project add 'x cluster=b' --member bin
	quietly project add root --member bin
	same "$(plan)" "add account,kid,; move account,moved,; add member,kid,daemon; set default,kid,daemon; set default,loose,lp; \
set default,stray,bin; remove coordinator,old,bin; remove member,old,bin; remove member,old,lp; none,kid,*; none,loose,; none,old,mail; \
none,old,nobdy; none,old,nobody; none,root,; none,shut,; none,stray,; none,x cluster=b,"
	planned "waiting,remove member,new,old,lp"
	[[ ! -e answers/script ]]
	fails 2 typo project apply --fields typo
	[[ ! -e answers/script ]]

	fails 1 "8 failed, 1 waiting, 9 drift" project apply
	diff <(head -8 answers/script) - <<-END
		add account names=kid parent=old cluster=lab
		modify account where names=moved cluster=lab set parent=kid
		add user names=daemon account=kid cluster=lab
		modify user where names=daemon cluster=lab set defaultaccount=kid
		modify user where names=lp cluster=lab set defaultaccount=loose
		modify user where names=bin cluster=lab set defaultaccount=stray
		delete coordinator names=bin account=old
		delete user where names=bin account=old cluster=lab
	END
	echo ' Error with request: Access/permission denied' >answers/refusal
	rm answers/batches
	fails 1 "that takes AdminLevel=Operator" project apply
	same "$(<answers/batches)" 8
}

@test "a new member gets no more partitions than the account's users have" {
	slurm 'a||root|' 'a|bin||gpu' 'a|bin||short' 'a|lp||short' 'b||root|' 'b|bin||gpu' 'b|lp||short' 'c||root|' 'c|bin||gpu' 'c|lp||'
	log sheet project,parent,members 'a,,bin lp mail' 'b,,bin lp mail' 'c,,bin lp mail' 'sub,a,bin lp'
	quietly project import sheet
	planned "drift,none,b,b,mail,\"the account's users have no partition in common"
	fails 1 "5 failed" project apply
	diff <(head -4 answers/script) - <<-END
		add account names=sub parent=a cluster=lab
		add user names=mail account=a cluster=lab partitions=short
		add user names=mail account=c cluster=lab
		add user names=bin,lp account=sub cluster=lab partitions=short
	END
}

@test "a manager sheds no limits of Slurm's by adding a member again, or further down" {
	local token accounts=('top||root|' 'top|bin|||-high' 'top|nobody|||+high' 'kid||top|')
	slurm "${accounts[@]}" 'top|lp||gpu|||2' 'top|lp||short|||2' 'top|daemon||short' 'top|mail||'
	quietly project add top --manager bin --member lp,daemon,mail,nobody
	token=$(corehour token create --user bin 2>/dev/null)
	start_server --listen 127.0.0.1:0
	lead() { COREHOUR_TOKEN=$token quietly project "$@" --server "$url"; }
	quietly project add kid --parent top
	lead set top --remove-member lp,daemon,mail
	planned 'remove member,top,top,lp,"with their own Partitions=gpu,short GrpJobs=2"'
	fails 1 "3 failed" project apply
	slurm "${accounts[@]}"
	lead set top --member daemon,mail
	lead set kid --member bin,lp,nobody
	same "$(plan)" "add member,kid,nobody; add member,top,mail; none,kid,bin; none,kid,lp; none,top,daemon"
	planned 'kid,bin,"the user has limits of their own in top; add this member with sacctmgr: QOS=-high"'
	planned 'top,daemon,"the user had limits of their own in top; add this member with sacctmgr: Partitions=short"'

	# An administrator may let them in further down, and partitions that they would get anyway are no bar.
	quietly project set kid --member bin
	slurm 'top||root|' 'top|bin||short' 'top|nobody||short' 'kid||top|'
	same "$(plan)" "add member,kid,bin; add member,kid,nobody; add member,top,daemon; add member,top,mail; none,kid,lp"
}

@test "another cluster's dump lets nobody onto this one, unless the config says so" {
	slurm 'both||root|' 'both|bin||'
	log dump "Cluster - 'lab'" "Parent - 'root'" "Account - 'both'" "Parent - 'both'" "User - 'bin'" \
		"Cluster - 'far'" "Parent - 'root'" "Account - 'both'" "Account - 'theirs'" "Parent - 'both'" "User - 'lp':DefaultAccount='both'" \
		"Parent - 'theirs'" "User - 'lp'"
	quietly project import dump
	quietly project add below --parent theirs --member bin
	same "$(plan)" ""
	said "passed over 3 of the projects and members"
	quietly cluster rename far away
	same "$(plan --as-cluster away | cut -d';' -f1)" "add account,theirs,"
	quietly project set both --member lp
	same "$(plan)" "add member,both,lp"
	log corehour.conf '[cluster lab]' 'projects = Below'
	same "$(plan)" "add account,below,; add member,below,bin"
	log corehour.conf '[cluster lab]' 'projects = beloe'
	fails 1 'the project "beloe", but there is none' project apply
	log corehour.conf '[corehour]' 'project_from = wckey'
	fails 1 "are not corehour's projects" project apply
}

@test "a manager's project takes no account that exists, through the server either" {
	local token
	slurm 'mine||root|' 'mine|bin||' 'rich||mine|' 'rich|lp||'
	log answers/accounts mine rich abroad
	quietly project add mine --manager bin
	token=$(corehour token create --user bin 2>/dev/null)
	start_server --listen 127.0.0.1:0
	for name in rich abroad fresh; do COREHOUR_TOKEN=$token quietly project add $name --parent mine --member mail --server "$url"; done
	COREHOUR_TOKEN=$token fails 4 "only an administrator" project set rich --adopt --server "$url"
	token=$(corehour token create --cluster lab 2>/dev/null)
	same "$(COREHOUR_TOKEN=$token plan --server "$url")" "add account,fresh,; add member,fresh,mail; none,abroad,; none,rich,"

	# An account that corehour failed to make is not its own when somebody else makes it.
	COREHOUR_TOKEN=$token fails 1 "2 failed" project apply --server "$url"
	echo 'fresh||mine|' >>answers/associations
	same "$(plan)" "none,abroad,; none,fresh,; none,rich,"
	log dump "Cluster - 'lab'" "Parent - 'root'" "Account - 'mine'" "Parent - 'mine'" "Account - 'rich'" "Parent - 'rich'" \
		"Account - 'richer'" "User - 'lp':DefaultAccount='rich'"
	fails 0 "passed over the account rich and all below it" project import dump
	same "$(rows project project list) $(rows members project show rich)" "abroad fresh mine rich mail"
	quietly project set rich --adopt
	planned "planned,add member,rich,rich,mail"
}

@test "an account that corehour made gives no share back, and thousands of changes take few calls" {
	slurm
	seq -f 'p%g,bin daemon lp' 500 | sed '1i project,members' >sheet
	quietly project import sheet
	quietly project set p1 --share 4
	# This Slurm cannot be read after the last batch.
	# shellcheck disable=SC2016 # the stand-in expands it
	sed -i '2i [ "$1" != --immediate ] || [ "$(cat answers/batches | wc -l)" -lt 5 ] || rm answers/users' bin/sacctmgr
	fails 1 "some changes may have been made, and the next pass makes the rest" project apply
	same "$(paste -sd ' ' answers/batches)" "100 100 100 100 100 1"
	log dump "Cluster - 'lab'" "Parent - 'root'" "Account - 'p1':Organization='p1':Fairshare=1" "Account - 'p2':Fairshare=7"
	same "$(rows project,field,new project import dump --changes)" "p2,share,lab=7"
}

#!/usr/bin/env bats
# Post-paid projects, fees, voids, closing months, and invoices. tests/soak/billing.bats has a whole year of them.
# This suite runs on both engines.
# shellcheck disable=SC2016 # messages quote commands
load bank

lab() {
	quietly project add lab --member alice "$@"
	quietly bank postpaid lab --since 2025
}

# lines MONTH FIELDS OPTION...
lines() { csv invoice "$2" "$1" "${@:3}"; }
findings() { corehour bank close --csv --noheader --fields "$@" 2>>messages | paste -sd ' '; }
entries() { rows "$1" bank statement "$2" --since "$3" --until "$4"; }

@test "a late record goes on the next invoice, and says which day it is for" {
	printf '[bank]\ncurrency = EUR\ncredit_value = 0.05\n' >corehour.conf
	lab
	record 1 lab 2025-10-31T20:00 10 4
	record 2 lab 2025-11-05 2 1
	same "$(lines 2025-11 invoice,project,resource,quantity,price,amount,currency,due)" draft,lab,cpu,42,0.05,2.10,EUR,2.10
	quietly bank close 2025-11
	corehour bank statement lab --until 2025-12 >before
	record 3 lab 2025-11-28 3 2
	record 4 lab 2025-12-02 1 8
	corehour bank statement lab --until 2025-12 | diff before -
	same "$(lines 2025-11 invoice,quantity,amount) $(lines 2025-10 amount)" "2025-11-0001,42,2.10 "
	same "$(lines 2025-12 resource,adjusts,quantity,amount,first_day)" "cpu,,8,0.40,2025-12-02 adjustment,cpu,6,0.30,2025-11-28"
	same "$(entries kind,balance,for_day lab 2025-12 2026)" "opening,-42, invoiced,0, charge,-6,2025-11-28 charge,-14, closing,-14,"
	same "$(rows spent,invoiced,balance,available balance lab)" 56,42,-14,
	quietly bank close 2025-10
	said "2025-10 is closed already"
	books_are_sound
}

@test "rows add up to the rounded total, and a fee keeps its cents" {
	lab
	quietly rate set --per-core-hour 0.004 --per-gib-hour 0.003 --per-node-hour 0.0035 --since 2025
	log run 'JobID|User|Account|State|Start|End|AllocTRES' '1|alice|lab|COMPLETED|2025-11-05T00:00:00|2025-11-05T01:00:00|cpu=1,mem=1G,node=1'
	quietly import run
	quietly bank fee lab 7 --date 2025-11-30 --note storage --id disk
	quietly bank fee lab 7 --date 2025-11-30 --note storage --id disk
	same "$(corehour invoice 2025-11 --csv -n -o resource,amount 2>messages | paste -sd ' ')" "cpu,0.01 mem,0.00 node,0.00 fee,7.00"
	same "$(lines 2025-11 user,full_name,amount --by user)" "alice,,0.01 ,(fees),7.00"
}

@test "deposits are spent first, the rest is due, and a refund of it is a credit note" {
	lab
	quietly project add sub --parent lab
	quietly project add prepaid
	quietly bank deposit lab 30 --since 2025-11 --until 2025-12
	quietly bank deposit prepaid 5 --since 2025
	record 1 lab 2025-11-05 10 3
	record 2 sub 2025-11-06 10 9
	record 3 prepaid 2025-11-07 8 1
	same "$(findings kind,subject,amount 2025-11 | grep -o 'overdrawn.*')" "overdrawn,prepaid,3.00 invoices,2025-11,128.00"
	same "$(lines 2025-11 project,payer,amount,due --by project)" "lab,lab,30.00,22.50 prepaid,prepaid,8.00,0.00 sub,lab,90.00,67.50"

	quietly rate set --per-core-hour 0.5 --since 2025 --recharge
	quietly bank postpaid prepaid --since 2025-12
	quietly bank close 2025-12
	same "$(lines 2025-12 project,amount,due --by project)" "lab,-15.00,-15.00 prepaid,-4.00,0.00 sub,-45.00,-45.00"
	same "$(rows project,invoiced,balance balance)" "lab,30,0 prepaid,0,1 sub,,0"
	books_are_sound
}

@test "what comes back to a deposit is not paid out, whether it stays there or lapses" {
	lab
	quietly project add dept
	quietly project add a --parent dept
	quietly project add b --parent dept
	quietly bank postpaid dept --since 2025
	quietly bank deposit lab 1000 --since 2025-11
	quietly bank deposit dept 100 --since 2025-11 --until 2025-12
	record 1 lab 2025-10-05 10 10
	record 2 lab 2025-11-05 10 5
	record 3 a 2025-11-05 10 5
	quietly bank close 2025-11
	quietly bank refund --job 2
	quietly bank refund --job 3
	quietly bank fee b 80
	same "$(lines "$(date +%Y-%m)" project,amount,due)" "a,-50.00,0.00 b,80.00,80.00 lab,-50.00,0.00"
	quietly bank refund --job 1 30
	same "$(lines "$(date +%Y-%m)" amount,due --project lab)" -80.00,-30.00

	quietly rate set --per-core-hour 0.5 --since 2025-11 --recharge
	quietly bank fee b 7 --date 2025-12-09
	same "$(lines 2025-12 project,amount,due --by project)" "a,-25.00,0.00 b,7.00,7.00 lab,-25.00,0.00"
}

@test "two moves that cancel in the rows leave due what no deposit pays" {
	local month
	month=$(date +%Y-%m)
	lab
	quietly project add other
	quietly bank postpaid other --since 2025
	quietly bank deposit lab 100 --since 2025-11 --until 2025-12
	record 1 lab 2025-11-05 10 5
	log run 'JobID|User|Account|State|Start|End|NCPUS' "2|alice|other|COMPLETED|$(($(date -d "$month-01" +%s) - 36000))|$month-01T00:00:00|5"
	quietly import run
	quietly bank reassign --job 1 other
	quietly bank reassign --job 2 lab
	same "$(lines "$month" resource,amount,due --project lab)" balance,0.00,50.00
}

@test "an overdraft is due with the first bill" {
	quietly project add lab
	quietly bank deposit lab 5 --since 2025
	record 1 lab 2025-10-07 8 1
	quietly bank postpaid lab --since 2025-11
	quietly bank close 2025-11
	same "$(lines 2025-10 amount,due) $(lines 2025-11 resource,amount,due) $(rows balance balance lab)" "8.00,0.00 balance,0.00,3.00 0"
}

@test "the credit limit binds what is not billed yet, and its terms can be changed" {
	lab
	quietly admit --user alice --project lab --cores 100000 --time 100:00:00
	quietly bank postpaid lab --credit-limit 50
	record 1 lab 2025-11-05 10 4
	fails 4 "has only 10.00 available" admit --user alice --project lab --cores 11 --time 1:00:00
	quietly bank close 2025-11
	same "$(rows available admit --user alice --project lab --cores 50 --time 1:00:00)" 50
	quietly bank postpaid lab --until 2025-12
	fails 4 "has only 0.00 available" admit --user alice --project lab --cores 1 --time 1:00:00
	quietly bank postpaid lab --no-end --no-credit-limit
	same "$(rows id,kind,until,credit_limit bank deposits lab)" 1,postpaid,,
	fails 4 "1 stored run, which would be charged 40.00 credits less" bank postpaid lab --since 2025-12
	books_are_sound
}

@test "a void takes back a deposit, also one that has not begun, and the runs find their payer again" {
	lab
	quietly project add sub --parent lab
	record 1 sub 2025-11-05 10 1
	quietly bank deposit sub 100 --since 2025-11 --recharge --id wrong
	quietly bank deposit sub 70 --since +30d
	quietly bank fee sub 3 --date 2025-11-20
	same "$(rows id,kind,taken_back bank void 3)" 3,deposit,70
	fails 4 "void that fee first" bank void wrong
	quietly bank void 4
	fails 4 "1 taken from one project's funds to another's" bank void wrong
	quietly bank void wrong --recharge
	same "$(rows taken_back bank void 2)" 0
	same "$(rows project,deposited,spent,funded_by balance) $(rows id bank deposits)" "lab,0,10,lab sub,0,10,lab 1"
	same "$(lines 2025-11 project,resource,amount,due)" sub,cpu,10.00,10.00
	same "$(rows balance bank statement sub --until +60d | sed 's/.* //')" -10
	fails 1 'no deposit, fee or refund has the id "9"' bank void 9
	quietly bank fee lab 1 --id 1
	fails 1 "give 01 for the first, or 5 for the second" bank void 1
	books_are_sound
}

@test "a late record corrects a closed month's lapse in the next, and a void there is for its day" {
	quietly project add lab
	quietly bank deposit lab 100 --since 2025-11 --until 2025-11-20
	quietly bank fee lab 10 --date 2025-11-03 --note disk
	quietly bank close 2025-11
	record 1 lab 2025-11-05 10 3
	quietly bank void 2
	same "$(entries kind,amount,id lab 2025-11 2025-12)" "opening,, deposit,100,1 fee,-10,2 lapse,-90, closing,,"
	same "$(entries kind,amount,for_day lab 2025-12 2026)" "opening,, charge,-30,2025-11-05 void,10,2025-11-03 lapse,20, closing,,"
	same "$(lines 2025-12 description | cut -d'"' -f2)" "Fee taken back: disk, for 2025-11-03"
}

@test "a grant that changes within a month divides the rows, and what comes late goes to the old one" {
	lab --attr grant=old
	quietly project set lab --attr grant=new --since 2025-11-16
	record 1 lab 2025-11-05 2 1
	record 2 lab 2025-11-20 3 1
	quietly bank close 2025-11
	record 3 lab 2025-11-06 4 1
	quietly bank refund --job 1
	same "$(lines 2025-11 quantity --attr Grant) $(lines 2025-11 project.grant,amount --by project)" "2,old 3,new old,2.00 new,3.00"
	same "$(lines 2025-12 quantity,project.grant) $(lines "$(date +%Y-%m)" resource,amount,project.grant)" "4,old refund,-2.00,old"
	same "$(corehour invoice 2025-12 --attr grant -n 2>>messages | tr -s ' ')" \
		"draft lab 4.00 1 4.00 4.00 credits old Late records and corrections: core-hours, for 2025-11-06"
	fails 2 'no project has the attribute "grnt"' invoice 2025-11 --attr grnt
}

@test "months are the site's, and leave no gap when its zone changes" {
	printf '[corehour]\ntz = Asia/Tokyo\n' >corehour.conf
	lab
	record 1 lab 2025-11-30T13:00 1 1
	record 2 lab 2025-11-30T14:00 1 2
	quietly bank close 2025-11 --tz America/Los_Angeles
	printf '[corehour]\ntz = UTC\n' >corehour.conf
	same "$(lines 2025-11 quantity) $(lines 2025-12 quantity)" "1 2"
	fails 4 "has not ended" bank close "$(date +%Y-%m)"
	fails 2 "has not begun" invoice 2199-01
	fails 2 '"11/2025" is no month' invoice 11/2025
}

@test "the dry run lists what should be settled first, and changes nothing" {
	lab
	quietly project add free
	log run 'JobID|Cluster|User|Account|State|Start|End|NCPUS|Timelimit' \
		'1|a|alice|free|COMPLETED|2025-11-05T00:00:00|2025-11-05T02:00:00|3|' \
		'2|a|alice|lab|RUNNING|2025-11-06T00:00:00|Unknown|1|01:00:00' \
		'3|a|alice|lab|COMPLETED|2025-12-01T00:00:00|2025-12-01T02:00:00|1|' \
		'4|b|alice|lab|COMPLETED|2025-11-20T00:00:00|2025-11-20T02:00:00|1|' \
		'5|retired|alice|free|COMPLETED|2025-01-20T00:00:00|2025-01-20T02:00:00|1|'
	quietly import run
	quietly bank charge --job 9 --cluster a --user alice --project lab --cores 5 --elapsed 1:00:00 --start 2025-11-09
	same "$(findings kind,subject,count,amount 2025-11 --dry-run)" \
		"unpaid,free,1,6.00 unsynced,b,, lost,a,1,0.00 provisional,a,1,5.00 settings,config,, invoices,2025-11,1,7.00"
	same "$(lines 2025-11 invoice)" draft
}

@test "a closing that was cut off is finished by the next" {
	lab
	record 1 lab 2025-10-05 2 1
	record 2 lab 2025-11-05 3 1
	sql "INSERT INTO closings VALUES ('2025-10', 0, 1761955200, 0, '2025-11-02', '2025-10', 0, 2000000000, 'CHF', NULL, NULL, NULL)"
	record 3 lab 2025-10-06 4 1
	[[ $(rows detail bank check) == *'run `bank close 2025-10` again'* ]]
	quietly bank close 2025-11
	same "$(lines 2025-10 issued,amount,currency) $(lines 2025-11 amount,due --by project)" "2025-11-02,4.00,CHF 7.00,7.00"
	books_are_sound
	sql "UPDATE invoice_lines SET cents = cents + 1"
	fails 1 "the rows of invoice 2025-10-0001 do not add up" bank check
	sql "DELETE FROM invoice_lines"
	fails 1 "the invoices of 2025-10 are not the sum of its entries" bank check
}

@test "markup and formulas stay text, and an erasure changes only the name" {
	local evil='=1+<script>alert("x")</script>' text
	printf '[bank]\nsite_name = <i>A & B</i>\\nTwo\ncurrency = <u>\n' >corehour.conf
	lab --description "$evil" --attr "grant=$evil"
	quietly user set alice --full-name "$evil"
	record 1 lab 2025-11-05 2 1
	quietly bank fee lab 1 --date 2025-11-03 --note "$evil"
	quietly bank close 2025-11
	quietly invoice 2025-11 --html pages
	text='=1+&lt;script&gt;alert(&quot;x&quot;)&lt;/script&gt;'
	same "$(grep -oF "$text" pages/2025-11-lab.html | wc -l) $(grep -c '<script\|<i>\|<u>' pages/2025-11-lab.html)" "4 0"
	grep -qF '&lt;i&gt;A &amp; B&lt;/i&gt;<br>Two' pages/2025-11-lab.html
	text="\"'=1+<script>alert(\"\"x\"\")</script>\""
	same "$(lines 2025-11 note,project.grant) $(lines 2025-11 full_name --by user)" ",$text $text,$text $text (fees)"
	corehour invoice 2025-11 --project lab --html - | diff pages/2025-11-lab.html -

	quietly user erase alice --yes
	same "$(lines 2025-11 user,amount --by user)" "erased-1,2.00 ,1.00"
	books_are_sound
}

@test "the guide's commands bill a month" {
	quietly project add physics
	quietly project add chem
	log run 'JobID|User|Account|State|Start|End|AllocTRES|NodeList' \
		'1|alice|physics|COMPLETED|2025-11-05T00:00:00|2025-11-05T10:00:00|cpu=10,gres/gpu=1|n20' \
		'2|alice|physics|NODE_FAIL|2025-11-10T00:00:00|2025-11-10T10:00:00|cpu=5|n03' \
		'3|bob|chem|COMPLETED|2025-11-20T00:00:00|2025-11-20T10:00:00|cpu=2|n03'
	quietly import run
	export -f corehour
	"$ROOT/tests/helpers/doc-commands" "$ROOT/docs/billing.md" | sed 's/2026/2025/g; s|/etc/||' >guide
	bash -ex guide
	same "$(cut -d, -f1-8 2025-11.csv | paste -sd ' ')" "invoice,project,resource,quantity,price,amount,currency,due \
2025-11-0001,chem,cpu,20,0.02,0.40,EUR,0.00 2025-11-0002,physics,cpu,150,0.02,3.00,EUR,3.00 \
2025-11-0002,physics,gres/gpu,10,0.8,8.00,EUR,8.00 2025-11-0002,physics,fee,1,30,30.00,EUR,30.00"
	same "$(grep -o '[A-Z0-9-]*,47..$' 2025-11.csv | paste -sd ' ')" "DFG-77,4712 R01-123,4711 R01-123,4711 R01-456,4711"
	same "$(echo 2025-11/*) $(lines "$(date +%Y-%m)" description,due)" \
		"2025-11/2025-11-chem.html 2025-11/2025-11-physics.html Refund: rack 1 failed,-1.00"
}

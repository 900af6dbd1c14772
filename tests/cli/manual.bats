#!/usr/bin/env bats
# The help, the man pages, the completion, the example config, and the commands in the manual.
load history

MANUAL=$HELPERS/../manual

commands() { corehour --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\( [a-z]\+\)\?\)  .*/\1/p'; }

# Each `corehour ...` of its input has a command and options that exist, which --help checks before it answers.
all_parse() {
	local line words count=0
	while read -r line; do
		mapfile -t words < <(xargs -n 1 <<<"$line")
		corehour "${words[@]:1}" --help >/dev/null || same "$line" "a command that exists"
		count=$((count + 1))
	done < <(sed -E 's/^ *//; s/( {2,}| #| [|>&]| <| -- ).*//; s/\$\(([^)]*)\)/x/' | grep '^corehour ')
	((count >= $1))
}

@test "the version is the project's" {
	same "$(corehour --version)" "corehour $(sed -n 's/^project(corehour VERSION \([0-9.]*\).*/\1/p' "$ROOT/CMakeLists.txt")"
}

@test "each command's help has an example of it, and each example's options exist" {
	local command
	while read -r command; do
		# shellcheck disable=SC2086
		corehour $command --help | sed -n '/^Examples:/,$p' | sed 's/.*| corehour/corehour/' >examples
		grep -q "corehour $command" examples || same "$command" "a command with an example"
		cat examples
	done < <(commands) | all_parse 60
}

@test "each command in the manual exists, with its options" {
	for page in "$ROOT/README.md" "$ROOT"/docs/*.md; do
		"$ROOT/tests/helpers/doc-commands" "$page" | sed 's/.*\(| \|-- \)corehour /corehour /'
	done | all_parse 150
}

@test "each link in the manual leads to a page and a heading" {
	local page link target
	for page in "$ROOT"/{README,CHANGELOG}.md "$ROOT"/docs/*.md; do
		for link in $(grep -o ']([^)]*)' "$page" | tr -d '])(' | grep -v '^http'); do
			target=${link%%#*} && target=${target:+${page%/*}/$target} && target=${target:-$page}
			[[ -e $target ]] || same "$page: $link" "a file"
			[[ $link != *'#'* ]] || sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' | grep -qx -- "${link#*#}" ||
				same "$page: $link" "a heading"
		done
	done
}

@test "the man pages render without a warning, and have every command and option" {
	same "$(for page in "$MANUAL"/*.[15]; do groff -man -ww -z "$page"; done 2>&1)" ''
	groff -man -Tascii -P-cbou -rLL=200n "$MANUAL/corehour-bank.1" >page
	grep -q '^corehour bank deposit$' page
	grep -q -- '--credit-limit AMOUNT' page
	while read -r command _; do [[ -s $MANUAL/corehour-$command.1 ]]; done < <(commands)
}

@test "bash completes commands, options and choices, and leaves other values to files" {
	completes() {
		same "$(bash -c 'source "$0"; COMP_WORDS=(corehour "$@"); COMP_CWORD=$#; _corehour; echo "${COMPREPLY[*]}"' "$MANUAL/corehour.bash" "${@:2}")" "$1"
	}
	completes 'balance bank' ba
	completes 'deposit deposits' --db report bank dep
	completes --credit-limit --db = x bank deposit physics --cr
	completes --outside-jobs procs --by user --out
	completes 'user job day resource' bank statement physics --by ''
	completes job bank statement --by = j
	completes --since bank statement --by user --si
	completes 'month,user month,user. month,user.full_name' report --by month,us
	completes 'project. project.description' jobs --where pr
	completes '' share --db w
	completes '' import ''
}

@test "the example config and the manual have every key, and the example's values are good" {
	local section key
	sed 's/^#\([a-z_]* = \)/\1/' "$ROOT/packaging/corehour.conf" >corehour.conf
	corehour report --file "$SACCT" >/dev/null
	while read -r section key; do
		sed -n "/^\[$section\]/,/^\[/p" corehour.conf | grep -q "^$key = " || same "$section/$key" "a key of the example"
		grep -q "\`$key\`\|\`--${key//_/-}\`" "$ROOT"/docs/{configuration,agent}.md || same "$section/$key" "a key of the manual"
	done < <(sed -n 's/^    { "\([a-z]*\)", "\([a-z_]*\)".*/\1 \2/p' "$ROOT/src/base/config.c")
}

#!/usr/bin/env bats
# What the soak and the fuzzers have found, and what `doctor` says of the store.
# shellcheck disable=SC2030,SC2031 # each test has its own variables
load procs
load bank

@test "an archive that is cut short gives back all its whole parts" {
	make_site
	corehour import jobs.psv hosts
	detail=$(corehour procs --list --csv)
	corehour expire --older-than 30d --archive whole
	head -c -20 whole >short
	fails 3 "damaged or cut short" import short
	same "$(corehour procs --list --csv)" "$detail"
	same "$(csv jobs jobid)" ""
	corehour import whole
	same "$(csv jobs jobid)" "1 2 3"
}

@test "zstd logs: several frames, one to skip, and damage" {
	{ printf '\x50\x2a\x4d\x18\1\0\0\0x' && head -9 "$SACCT" | zstd && tail -n +10 "$SACCT" | zstd; } >parts
	same "$(totals --file parts)" "$(totals --file "$SACCT")"
	"$ROOT/examples/make-sacct-log" 20000 >big 2>/dev/null
	same "$(zstd --fast=50 <big | totals --file -)" "$(totals --file big)"
	{ zstd <"$SACCT" | head -c -4 && printf 'oops'; } >spoilt
	fails 1 "damaged or cut short" import spoilt
}

@test "an import fails if the server has dropped its first parts" {
	"$ROOT/examples/make-sacct-log" 20000 >big 2>/dev/null
	start_server
	with_a_step_of_the_clock() {
		head -19000 big
		until (($(sql "PRAGMA busy_timeout = 9000; SELECT count(*) FROM uploads" | tail -1) > 0)); do sleep 0.05; done
		sql "PRAGMA busy_timeout = 9000; UPDATE uploads SET made_at = made_at - 2 * 86400" >/dev/null
		tail -n +19001 big
	}
	fails 1 "run the import again" import - < <(with_a_step_of_the_clock)
	corehour import big
	same "$(csv report jobs)" 20000
}

@test "a time below zero from a server is still a number" {
	python3 - <<-'END' 3>&- &
		import socket
		body = b'{"columns":[["core_seconds",3]],"footer":[]}\n[-100]\n[-1500]\n'
		with socket.socket(socket.AF_UNIX) as listener:
		    listener.settimeout(60)
		    listener.bind("socket")
		    listener.listen()
		    open("ready", "w").close()
		    client, _ = listener.accept()
		    client.recv(4096)
		    client.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
	END
	until [[ -e ready ]]; do kill -0 $! && sleep 0.05; done
	same "$(csv report core_seconds --server unix:socket)" "-0.1 -1.5"
}

# store_line MOUNT...: doctor's status and detail for the store, with these lines as the kernel's list of mounts.
store_line() {
	log mounts '/dev/sda1 / ext4 rw 0 0' "$@"
	# shellcheck disable=SC2016 # for the inner shell
	unshare --map-root-user --mount sh -c 'mount --bind mounts /proc/$$/mounts && exec "$@"' - \
		"$COREHOUR" --config corehour.conf doctor --csv | sed -n 's/^store,//p'
}

@test "doctor warns of a store on a network file system" {
	unshare --map-root-user --mount true || skip "it needs user namespaces"
	mkdir -p 'far away/local' far
	here=$(pwd -P) COREHOUR_DB='far away/store.db'
	for type in nfs nfs4 lustre gpfs beegfs ceph cifs fuse.glusterfs; do
		[[ $(store_line "auto $here/far\\040away autofs rw 0 0" "head:/x $here/far\\040away $type rw 0 0") == \
			"warning,\"far away/store.db is on a network file system ($type)"* ]]
	done
	same "$(store_line "head:/x $here/far nfs rw 0 0")" "ok,far away/store.db is on a local file system (ext4)"
	corehour import "$SACCT"
	ln -s 'far away/store.db' link.db
	[[ $(COREHOUR_DB=link.db store_line "head:/x $here/far\\040away nfs rw 0 0") == warning* ]]
	COREHOUR_DB='far away/local/store.db'
	[[ $(store_line "/dev/sdb $here/far\\040away/local xfs rw 0 0" "head:/x $here nfs rw 0 0") == ok*'(xfs)' ]]
	same "$(COREHOUR_DB=nowhere/store.db store_line)" ""
}

@test "doctor fails for a store that cannot be opened" {
	corehour import "$SACCT"
	truncate -s 9000 "$COREHOUR_DB"
	fails 1 "store,failed," doctor --csv
	fails 1 "restore a backup" report
}

#!/usr/bin/env python3
"""Usage: server_access.py COREHOUR URL

Walks every operation as each kind of caller, and then tries to read another's job through reports. The
store of COREHOUR_DB has the project physics, which mia manages and alice and bob are in; bob's job 7 is
named secret. The config lists ada and max as auditors.

Auditors need no place in MAY. Both kinds may run each operation that only reads, and one who is a user may
also run what any user may.
"""
import itertools
import json
import os
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request

import manager_reach

PEOPLE = {"user", "manager", "scheduler"}
MAY = {
    "job-history job-gpus gpu-offers job-refusals run-record summary": PEOPLE,
    "procs report jobs job-advice project-list project-show limit-list rate-list rate-check balance "
    "bank-deposits bank-statement share share-check share-why cluster-list login logout token-create "
    "token-list token-revoke": PEOPLE,
    "whoami": PEOPLE | {"cluster", "monitor"},
    "admit bank-quote doctor-site": PEOPLE | {"cluster"},
    "user-list user-show": PEOPLE,
    "user-set user-import": set(),
    "project-add project-set limit-set bank-transfer": {"manager"},
    "invoice request-list": PEOPLE,
    "request-add request-withdraw": PEOPLE,  # requests() shows that they refuse all but managers
    "request-approve request-decline bank-stop": set(),
    "notice-set notice-list": PEOPLE,
    "notify": set(),
    "bank-postpaid bank-fee bank-void bank-close": set(),
    "bank-hold bank-charge queue-review": {"scheduler", "cluster"},
    "import import-part share-plan share-record": {"cluster"},
    "sync-begin sync-history sync-queue sync-lost": {"cluster"},
    "sync-holds sync-released sync-capacity sync-verify": {"cluster"},
    "project-roster project-made project-leaving": {"cluster"},
    "sync-idle sync-idle-cancel sync-idle-failed": {"cluster"},
    "idle-list idle-log": PEOPLE,
    "agent-report pass-note pass-list doctor-arrival": {"cluster"},
    "agent-list agent-forget doctor-steering": set(),
    "metrics": {"monitor"},
    "project-import rate-set rate-import bank-deposit bank-withdraw "
    "bank-recharge bank-refund bank-reassign bank-check share-simulate cluster-set cluster-rename "
    "user-rename user-erase project-rename "
    "import-list import-undo db-check db-rebuild": set(),
}
EXPECTED = {name: roles | {"administrator"} for names, roles in MAY.items() for name in names.split()}
# Where the permission depends on the project, the walk must name one.
NEEDED = {"project-set": dict(project="physics"), "project-add": dict(project="physics", parent="physics"),
          "limit-set": dict(project="physics"), "import-undo": {"import": "99"},
          "bank-transfer": dict(project="physics", target="physics", amount=1)}
CALLERS = {"user": "--user=alice", "manager": "--user=mia", "scheduler": "--user=hooks",
           "administrator": "--user=boss", "cluster": "--cluster=c", "monitor": "--metrics",
           "stranger": "--user=zed", "auditor": "--user=ada", "auditor's token": "--auditor"}
AUDITORS = ("auditor", "auditor's token")
program, url = sys.argv[1:3]
create = [program, "--config", "/dev/null", "--db", os.environ["COREHOUR_DB"], "token", "create"]
tokens = {role: subprocess.run([*create, option], capture_output=True, text=True, check=True).stdout.strip()
          for role, option in CALLERS.items()}
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def ask(role, path, **params):
    headers = {"Authorization": f"Bearer {tokens[role]}"} if role else {}
    request = urllib.request.Request(f"{url}/api/v1/{path}", urllib.parse.urlencode(params).encode(), headers)
    try:
        with opener.open(request) as reply:
            return reply.status, json.load(reply)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


paths = {path.rsplit("/", 1)[1]: item for path, item in ask("user", "openapi.json")[1]["paths"].items()}
reading = {name for name, item in paths.items() if "get" in item and item["get"]["x-auditors"]}


def may(role, name):
    if role in AUDITORS:
        return name in reading or (role == "auditor" and "user" in EXPECTED[name])
    return role in EXPECTED[name]


def walk():
    described = {name: next(iter(item.values())) for name, item in paths.items()}
    unstated = described.keys() ^ EXPECTED.keys()
    assert not unstated, f"no permission is stated for {unstated}"
    for name, method in described.items():
        assert method["x-permission"] and method["summary"], name
        assert method["x-auditors"] == ("get" in paths[name]), f"{name} only reads, so it is FOR_AUDITORS"
        status, answer = ask(None, name)
        assert status == 401, (name, status, answer)
        params = NEEDED.get(name, {})
        for role in CALLERS.keys() - {"stranger"}:
            status, answer = ask(role, name, **params)
            assert status != 401 and (status != 403) == may(role, name), (name, role, status, answer)


def pry():
    """Only bob's job has 77 cores, so any figure that has it in shows."""
    def hours(role, **params):
        status, rows = ask(role, "report", fields="core_hours", **params)
        assert status == 200, (params, rows)
        return sum(row["core_hours"] for row in rows)

    dimensions = "user group account wckey partition qos state name size".split()
    filters = dict(user="bob", group="staff", account="physics", state="COMPLETED", name="secret", size="77",
                   partition="(none)", qos="(none)", wckey="(none)")
    assert hours("user") == 2
    assert hours("user", by="project") == hours("user", project="physics", by="day") == 79
    assert hours("manager", by="user") == 79 and hours("stranger", by="project") == 0
    for role, by, tree in itertools.product(("user", "stranger", "scheduler"), dimensions, ("true", "false")):
        assert hours(role, by=f"project,{by}", tree=tree) <= 2, (role, by)
        assert hours(role, by="project", tree=tree, **{by: filters[by]}) <= 2, (role, by)
        assert hours(role, by=by, sort="core_hours", top=1, project="physics") <= 2, (role, by)
    moments = ("2025-03-03T09:00", "2025-03-03T10:30", "2025-03-03T20:00")
    for until, zone in itertools.product(moments, ("UTC", "+00:17")):
        assert hours("user", by="project", until=until, tz=zone) == 79, (until, zone)
        assert ask("user", "bank-statement", project="physics", until=until, tz=zone)[1][-1]["balance"] == 921
        parts = ask("user", "bank-statement", project="physics", until=until, tz=zone, by="resource")[1]
        assert [row["quantity"] for row in parts if row["resource"]] == [79], (until, zone)
        assert not any(row["usage"] for row in ask("user", "share", at=until, tz=zone)[1])
    for name, params in [("jobs", dict(jobs=7, fields="all")), ("jobs", dict(last=9, fields="all")),
                         ("jobs", dict(project="physics", user="bob")), ("share", {}),
                         ("bank-statement", dict(project="physics", by="job")),
                         ("bank-statement", dict(project="physics")), ("share-why", dict(subject="physics"))]:
        assert not {"bob", "secret"} & set(str(ask("user", name, **params)).replace("'", " ").split()), name
    assert ask("user", "job-advice", job=7) == (200, []) and ask("manager", "job-advice", job=7)[1]
    assert ask("manager", "jobs", jobs=7, fields="jobname") == (200, [{"jobname": "secret"}])


def overreach():
    assert ask("manager", "project-set", project="physics", member="new")[0] == 200
    for params in [dict(share=9), dict(manager="new"), dict(parent=""), {"remove-member": "mia"},
                   dict(project="chem"), dict(member="x,*")]:
        assert ask("manager", "project-set", **{"project": "physics", **params})[0] == 403, params
    for name, params in [("login", dict(user="boss")), ("token-create", dict(user="bob")),
                         ("token-create", dict(cluster="c")), ("token-create", dict(metrics="true")),
                         ("admit", dict(user="bob")), ("share", dict(by="group")),
                         ("share-why", {"half-life": "1m"})]:
        assert ask("user", name, **params)[0] == 403, params
    assert {row["name"] for row in ask("user", "token-list")[1]} == {"alice"}
    assert ask("user", "token-revoke", id=2)[0] == 422 and ask("manager", "whoami")[0] == 200
    for name in ("bank-hold", "bank-charge", "sync-begin", "queue-review", "share-plan", "admit"):
        assert ask("cluster", name, cluster="other")[0] == 403, name


def bill():
    """An invoice names each user's share, so it is for managers, before the month is closed and after."""
    assert ask("administrator", "bank-postpaid", project="chem", since="2025")[0] == 200
    assert ask("administrator", "bank-fee", project="chem", amount=5, date="2025-03-04")[0] == 200
    for number in ("draft", "2025-03-0002"):
        for form in (dict(), dict(by="user"), dict(pages="true")):
            asked = dict(month="2025-03", **form)
            assert {(row["invoice"], row["project"]) for row in ask("manager", "invoice", **asked)[1]} == \
                {(number, "physics")}
            audited = same_as_administrators("invoice", asked)[1]
            assert {row["project"] for row in audited} == {"chem", "physics"}
            assert ask("user", "invoice", **asked) == ask("stranger", "invoice", **asked) == (200, [])
            assert ask("user", "invoice", project="physics", **asked)[0] == 403
            assert ask("manager", "invoice", project="chem", **asked)[0] == 403
        assert ask("administrator", "bank-close", month="2025-03")[0] == 200


def requests():
    """A manager may ask within their tree, and nothing that they can do gives it credits or time."""
    def ids(role, **params):
        return [row["id"] for row in ask(role, "request-list", **params)[1]]

    assert ask("administrator", "project-add", project="below", parent="physics", manager="sub")[0] == 200
    tokens["lead below"] = ask("administrator", "token-create", user="sub")[1][0]["token"]
    funds = ask("administrator", "bank-deposits")
    own, below, other = (ask(role, "request-add", project=project, amount=7)[1][0]["id"] for role, project in
                         [("manager", "physics"), ("manager", "below"), ("administrator", "chem")])
    for role, project in [("manager", "chem"), ("lead below", "physics"), ("user", "physics"),
                          ("stranger", "physics"), ("scheduler", "physics")]:
        assert ask(role, "request-add", project=project, amount=7)[0] == 403, (role, project)
        assert ask(role, "request-list", project=project)[0] == 403, (role, project)
    assert ask("auditor", "request-add", project="physics", amount=7)[0] == 403
    assert ids("manager") == [own, below] and ids("lead below") == [below]
    assert ids("user") == ids("stranger") == []
    assert ids("auditor") == ids("auditor's token") == [own, below, other]
    for name, number in itertools.product(("request-approve", "request-decline"), (own, below, other)):
        assert ask("manager", name, id=number)[0] == 403, (name, number)
    missing = str(ask("manager", "request-withdraw", id=99))
    for role, number in [("manager", other), ("lead below", own), ("user", own), ("auditor", own)]:
        assert str(ask(role, "request-withdraw", id=number)) == missing.replace("99", str(number)), role
    assert ids("administrator", state="pending") == [own, below, other]
    assert ask("administrator", "bank-deposits") == funds
    assert ask("lead below", "request-withdraw", id=below)[1][0]["state"] == "withdrawn"
    assert ask("administrator", "request-decline", id=other)[1][0]["state"] == "declined"
    assert ask("administrator", "request-approve", id=own)[1][0]["decided_by"] == "boss"


def dump_store():
    store = os.environ["COREHOUR_DB"]
    command = ["sqlite3", store, ".dump"]
    if store.startswith("postgresql:"):
        command = [os.path.dirname(__file__) + "/../helpers/postgres", "psql", store, "-c",
                   "SELECT query_to_xml(format('SELECT * FROM %I t ORDER BY t::text', tablename), true,"
                   " false, '') FROM pg_tables WHERE schemaname = current_schema() ORDER BY tablename"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def same_as_administrators(name, params):
    """Some answers move with the clock, so the auditors' must come between two that agree."""
    for _ in range(1000):
        first, *audited, last = (ask(role, name, **params)
                                 for role in ("administrator", *AUDITORS, "administrator"))
        if first == last:
            assert audited == [first, first], (name, params, first, audited)
            return first
    raise AssertionError(f"{name} never gives the same answer twice")


def audit():
    """Auditors are shown what an administrator is, and all that their token asks leaves the store alone."""
    assert ask("administrator", "limit-set", user="bob", **{"max-running-cores": 99})[0] == 200
    moment = "2025-03-03T10:30"
    questions = [("report", dict(by="user,name", until=moment)), ("jobs", dict(last=9, fields="all")),
                 ("jobs", dict(user="bob")), ("job-advice", dict(job=7)), ("job-refusals", dict(user="bob")),
                 ("bank-statement", dict(project="physics", until=moment, tz="+00:17")),
                 ("balance", dict(project="physics")), ("project-show", dict(project="chem")),
                 ("share", dict(at=moment)), ("share", dict(by="group")),
                 ("share-why", dict(subject="physics")),
                 ("bank-quote", dict(user="bob", project="physics", cores=2, time="1:00:00"))]
    changes = [("bank-deposit", dict(project="physics", amount=5)), ("project-add", dict(project="new")),
               ("project-set", dict(project="physics", member="ada")), ("bank-refund", dict(job=7)),
               ("cluster-set", dict(cluster="new", cores=1)), ("token-revoke", dict(id=1)),
               ("token-create", dict(auditor="true")), ("token-create", dict(user="boss")),
               ("token-create", dict(metrics="true")), ("login", dict(user="boss"))]
    before = dump_store()
    assert b"bob" in before
    for name, params in questions:
        assert same_as_administrators(name, params)[0] == 200, (name, params)
    for name in reading - {"whoami", "share-why", "admit", "bank-quote"}:  # these default to the caller
        answer = same_as_administrators(name, {})
        assert "corehour_" not in str(answer) or name == "metrics", name
    for name in paths.keys() - reading:
        assert ask("auditor's token", name)[0] == 403, name
    for role, (name, params) in itertools.product(AUDITORS, changes):
        is_not_found = (role, name) == ("auditor", "token-revoke")  # a user may revoke their own
        assert ask(role, name, **params)[0] == (422 if is_not_found else 403), (role, name)
    assert dump_store() == before

    assert [ask(role, "whoami")[1][0]["role"] for role in AUDITORS] == ["auditor", "auditor"]
    assert [row["name"] for row in ask("auditor", "token-list")[1] if row["kind"] == "auditor"] == ["auditor"]
    # One who is listed keeps a manager's rights, and a user called "auditor" gains none.
    assert ask("administrator", "project-add", project="audited", manager="max")[0] == 200
    for user in ("max", "auditor"):
        tokens[user + " by name"] = ask("administrator", "token-create", user=user)[1][0]["token"]
    assert ask("max by name", "project-set", project="audited", member="ada")[0] == 200
    assert ask("max by name", "project-set", project="physics", member="ada")[0] == 403
    assert ask("auditor by name", "token-create", auditor="true")[0] == 403
    assert [row["kind"] for row in ask("auditor by name", "token-list")[1]] == ["user"]
    assert ask("administrator", "token-create", auditor="true", user="ada")[0] == 400


pry()
audit()
walk()
overreach()
bill()
requests()
manager_reach.check(ask, tokens)

"""A part of server_access.py: what a manager may do in their tree, and each way out of it that they may try.

    faculty           pays; the dean manages it, and ben and eve are members
      lab             lea manages it, and an administrator has made ben and the dean members
      rival           has funds of its own
    second            lea manages this one too; it has funds of its own
    Billed            post-paid, and lea manages it
"""
import functools


class Person:
    def __init__(self, ask, role):
        self.ask = functools.partial(ask, role)

    def gets(self, status, operation, **params):
        found, answer = self.ask(operation, **{key.replace("_", "-"): value for key, value in params.items()})
        assert found == status, (operation, params, found, answer)
        return answer

    def does(self, operation, **params):
        return self.gets(200, operation, **params)

    def may_not(self, operation, **params):
        return self.gets(403, operation, **params)


def divide(boss, lea, sam):
    lea.does("project-add", project="kids", parent="LAB", member="ben,lea", manager="sam", description="x")
    sam.does("project-add", project="toddlers", parent="kids", member="sam")
    for parent in ("faculty", "rival", "", "(none)", "nowhere"):
        lea.may_not("project-add", project="outside", parent=parent)
    sam.may_not("project-add", project="beside", parent="lab")
    # Each of these names would bring others' jobs into the tree: by account, by group, or by a former name.
    boss.does("project-add", project="former")
    boss.does("project-rename", old="former", new="latter")
    for name in ("rival", "Rival", "billed", "staff", "STAFF", "root", "former", "corehour-trial-1"):
        lea.may_not("project-add", project=name, parent="lab")
    for name in ("a,b", "a b", "-x", "x" * 65):
        lea.gets(400, "project-add", project=name, parent="lab")
    for option in (dict(share="9nodes"), dict(share=9), dict(default_for="eve"), dict(attr="grant=R01"),
                   dict(member="*"), dict(active="true"), dict(adopt="true")):
        lea.may_not("project-add", project="more", parent="lab", **option)
        lea.may_not("project-set", project="kids", **option)
    for project, parent in (("kids", "second"), ("toddlers", "lab"), ("lab", ""), ("rival", "lab")):
        lea.may_not("project-set", project=project, parent=parent)
    for change in (dict(manager="eve"), dict(remove_member="sam"), dict(closed="true"),
                   dict(description="y")):
        sam.may_not("project-set", project="kids", **change)
        sam.may_not("project-set", project="lab", **change)
    lea.does("project-set", project="toddlers", manager="bob")
    assert [row["email"] for row in lea.does("user-show", user="bob")] == [None]
    lea.does("project-set", project="toddlers", remove_member="bob", closed="true")


def limit(boss, lea, sam, ben):
    def admit(status, user, project, cores):
        return str(boss.gets(status, "admit", user=user, project=project, cores=cores, time="1:00:00"))

    administrators = dict(max_cores=64, max_time="9:00:00", max_running_gpus="4,h100=1")
    boss.does("limit-set", project="lab", **administrators)
    boss.does("limit-set", project="lab", user="lea", max_credits=10, per="year")
    for project in ("lab", "kids"):
        for looser in (dict(max_cores=65), dict(max_time="1-0:00:00"), dict(max_running_gpus="h100=2"),
                       dict(max_running_resources="gres/gpu=5"), dict(user="lea", max_cores=65),
                       dict(user="lea", max_credits=11, per="year")):
            lea.may_not("limit-set", project=project, **looser)
    for lifting in (dict(max_cores="none"), dict(max_running_gpus="h100=none"),
                    dict(max_running_resources="gres/gpu=none"), dict(user="lea", max_credits="none")):
        lea.may_not("limit-set", project="lab", **lifting)
    for owner in (dict(user="ben"), dict(project="faculty"), dict(project="rival", user="ben"), {}):
        lea.may_not("limit-set", max_cores=1, **owner)
    ben.may_not("limit-set", project="lab", user="ben", max_cores=1)

    # Neither tightening and then lifting, nor another period, nor a project below gets rid of a limit.
    lea.does("limit-set", project="lab", max_cores=8)
    admit(409, "ben", "lab", 9)
    lea.does("limit-set", project="lab", max_cores="none")
    admit(200, "ben", "lab", 64)
    admit(409, "ben", "kids", 65)
    lea.does("limit-set", project="lab", user="lea", max_credits=999, per="day")
    assert "10.00 credits a year" in admit(409, "lea", "kids", 11)

    # A sub-project's manager stands to the lead as the lead does to an administrator.
    lea.does("limit-set", project="kids", partitions="a,b", max_running_jobs=5)
    for looser in (dict(partitions="a,c"), dict(partitions="none"), dict(max_running_jobs=6)):
        sam.may_not("limit-set", project="kids", **looser)
    sam.does("limit-set", project="kids", partitions="a", max_running_jobs=4)
    assert [row["set_by"] for row in lea.does("limit-set", project="kids", partitions="none")] == \
        ["a manager of kids", "a manager of lab"]

    # A cap follows a member to the parent whose funds the lab spends, but is no hold over others there.
    lea.does("project-set", project="lab", member="eve")
    for user in ("ben", "eve", "dean"):
        lea.does("limit-set", project="lab", user=user, max_credits=5, per="month")
        assert "ask a manager of lab" in admit(409, user, "lab", 6)
    assert "also holds in faculty" in admit(409, "ben", "faculty", 6)
    admit(200, "eve", "faculty", 6)
    admit(200, "dean", "faculty", 6)
    admit(200, "ben", "rival", 6)
    assert [(row["user"], row["left"]) for row in ben.does("limit-list") if row["user"]] == [("ben", 5)]
    listed = lea.does("limit-list", project="lab")
    assert {row["user"] for row in listed} == {None, "ben", "dean", "eve", "lea"}
    assert not any(row["user"] for row in sam.does("limit-list"))

    # So does one on a member whom only the lead has added, from their first job in the tree until they leave.
    boss.does("bank-hold", job=9001, user="eve", project="lab", cores=2, time="1:00:00")
    boss.does("bank-charge", job=9001, elapsed="0:30:00")
    assert "has 4.00 left" in admit(409, "eve", "faculty", 5)
    lea.does("project-set", project="lab", remove_member="eve")
    admit(200, "eve", "faculty", 6)
    lea.does("limit-set", project="kids", user="ben", max_credits=3, per="month")
    assert "ben in project kids may spend 3.00" in admit(409, "ben", "faculty", 4)


def move_credits(boss, lea, sam):
    def deposits(*projects):
        rows = [row for project in projects for row in boss.does("bank-deposits", project=project)]
        ends = {row["until"] for row in rows}
        assert sum(row["credit_limit"] for row in rows) == 500
        return {end and end[:4]: sum(row["remaining"] for row in rows if row["until"] == end) for end in ends}

    lea.may_not("bank-transfer", project="lab", target="kids", amount=1)  # it only draws on faculty's
    boss.does("bank-deposit", project="lab", amount=100, until="2100", credit_limit=500, id="grant")
    boss.does("bank-deposit", project="lab", amount=50)
    boss.does("bank-deposit", project="lab", amount=70, since="2101", until="2102")
    boss.does("admit", user="ben", project="faculty", cores=6, time="1:00:00")  # the lab's are now others
    before = deposits("lab", "kids")
    assert before == {"2100": 100, None: 50, "2102": 70}
    for source, target in (("faculty", "lab"), ("rival", "lab"), ("lab", "faculty"), ("lab", "rival"),
                           ("second", "lab"), ("lab", "second"), ("nowhere", "lab"), ("lab", "nowhere")):
        lea.may_not("bank-transfer", project=source, target=target, amount=1)
    lea.gets(409, "bank-transfer", project="lab", target="kids", amount=151)
    for _ in range(2):
        lea.does("bank-transfer", project="lab", target="kids", amount=120, id="grant")
    sam.may_not("bank-transfer", project="lab", target="kids", amount=1)
    sam.may_not("bank-transfer", project="kids", target="lab", amount=1)
    sam.does("bank-transfer", project="kids", target="toddlers", amount=110)
    lea.does("bank-transfer", project="toddlers", target="lab", amount=110, id="next-grant")
    assert deposits("lab", "kids", "toddlers") == before
    boss.does("bank-deposit", project="rival", amount=1, id="next-grant")

    # Leaving debt behind in one project after another would be a way to spend more.
    boss.does("bank-hold", job=9002, user="sam", project="toddlers", cores=7, time="1:00:00",
              interactive="true")
    boss.does("bank-charge", job=9002, elapsed="1:00:00")
    refusal = lea.gets(409, "bank-transfer", project="lab", target="kids", amount=1)
    assert "toddlers is overdrawn by 7.00" in str(refusal)
    for source, target, amount in (("kids", "lab", 10), ("lab", "toddlers", 7), ("lab", "kids", 1)):
        lea.does("bank-transfer", project=source, target=target, amount=amount)

    lea.does("project-add", project="unbilled", parent="Billed")
    boss.does("bank-deposit", project="Billed", amount=5)
    lea.may_not("bank-transfer", project="Billed", target="unbilled", amount=1)
    for operation, params in (("bank-deposit", dict(amount=0, credit_limit=9)), ("bank-postpaid", {}),
                              ("bank-withdraw", dict(amount=1)), ("bank-recharge", {}),
                              ("bank-reassign", dict(job=7)), ("bank-refund", {})):
        lea.may_not(operation, project="kids", **params)


def check(ask, tokens):
    boss = Person(ask, "administrator")
    for user in ("lea", "sam", "ben"):
        tokens[user] = boss.does("token-create", user=user)[0]["token"]
    lea, sam, ben = (Person(ask, user) for user in ("lea", "sam", "ben"))
    boss.does("project-add", project="faculty", manager="dean", member="ben,eve")
    boss.does("project-add", project="lab", parent="faculty", manager="lea", member="ben,dean")
    boss.does("project-add", project="rival", parent="faculty", member="ben")
    boss.does("project-add", project="second", manager="lea")
    boss.does("project-add", project="Billed", manager="lea")
    boss.does("bank-postpaid", project="Billed")
    boss.does("user-set", user="bob", email="bob@example.org")
    for project in ("faculty", "rival", "second"):
        boss.does("bank-deposit", project=project, amount=1000)
    divide(boss, lea, sam)
    limit(boss, lea, sam, ben)
    move_credits(boss, lea, sam)
    assert {row["status"] for row in boss.does("bank-check")} == {"ok"}

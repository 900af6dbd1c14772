"""Usage: random_bank.py COREHOUR SEED

Sends thousands of shuffled and repeated operations to a server that is killed now and then. What was
acknowledged must be there at the end, once; the expected totals are worked out here.
"""
import http.client
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import threading
import urllib.parse
from decimal import Decimal

PROJECTS = ["a", "b", "c"]
HEADER = "JobID|User|Account|State|Start|End|NCPUS\n"
JOBS = 400
START = 1738368000
program = [sys.argv[1], "--config", "/dev/null", "--db", os.environ["COREHOUR_DB"]]
rng = random.Random(int(sys.argv[2]))


class Server:
    def __init__(self, folder):
        self.path = os.path.join(folder, "socket")
        self.kills = 0
        self.start()

    def start(self):
        self.process = subprocess.Popen(program + ["serve", "--socket", self.path], stderr=subprocess.PIPE)
        assert any(b"listening" in line for line in self.process.stderr)

    def send(self, operation, params):
        connection = http.client.HTTPConnection("localhost")
        with socket.socket(socket.AF_UNIX) as connection.sock:
            connection.sock.connect(self.path)
            connection.request("POST", "/api/v1/" + operation, urllib.parse.urlencode(params))
            reply = connection.getresponse()
            return reply.status, json.loads(reply.read(), parse_float=Decimal)

    def ask(self, operation, kill=False, **params):
        """With `kill`, the server dies at about the time of the request, which is repeated if unanswered."""
        if not kill:
            return self.send(operation, params)
        killer = threading.Timer(rng.random() * 0.004, self.process.kill)
        killer.start()
        try:
            answer = self.send(operation, params)
        except (OSError, http.client.HTTPException):
            answer = None
        self.process.communicate()
        self.kills += 1
        self.start()
        self.check()
        return answer or self.send(operation, params)

    def check(self):
        rows = self.send("bank-check", {})[1]
        assert [row["status"] for row in rows] == ["ok"] * 4, rows


def import_records(jobs):
    rows = [f"{job['job']}|u|{job['project']}|COMPLETED|{job['start']}|{job['start'] + 3600 * job['hours']}|"
            f"{job['cores']}\n" for job in jobs]
    subprocess.run(program + ["import", "-"], input=HEADER + "".join(rows), text=True, check=True,
                   stdout=subprocess.DEVNULL)


def make_plan(jobs):
    plan = [("import", rng.sample(jobs, 8)) for _ in range(30)]
    for job in jobs:
        run = {key: job[key] for key in ("job", "start", "project", "cores")}
        plan += [("bank-hold", dict(run, user="u", time="9:00:00")),
                 ("bank-charge", dict(run, user="u", elapsed=f"{rng.randint(3, 9)}:00:00")),
                 ("bank-refund", dict(job=job["job"], amount=1, id=f"refund-{job['job']}"))]
    for number in range(300):
        source, target = rng.sample(PROJECTS, 2)
        operation = rng.choice(["bank-deposit", "bank-deposit", "bank-withdraw", "bank-transfer"])
        receiver = dict(target=target) if operation == "bank-transfer" else {}
        plan.append((operation, dict(project=source, amount=rng.randint(1, 90), id=number, **receiver)))
    for number in range(30):
        ids = ",".join(str(job["job"]) for job in rng.sample(jobs, 20))
        plan.append(("mistake", dict(jobs=ids, percent=50, yes="true", id=f"bulk-{number}", note="mistake")))
    plan += rng.sample(plan, len(plan) * 2 // 3)
    rng.shuffle(plan)
    return plan


def void_mistakes(server):
    """A refund whose answer was lost is found in the statements."""
    lines = [line for project in PROJECTS for line in server.ask("bank-statement", project=project)[1]]
    ids = {line["id"] for line in lines if line["note"] == "mistake"}
    assert 20 < len(ids) <= 30, ids
    for action in sorted(ids):
        # The zero tells the number from the --id of a deposit.
        assert server.ask("bank-void", kill=rng.random() < 0.1, id=f"0{action}")[0] == 200


def main(server):
    jobs = [dict(job=n, start=START + n, project=rng.choice(PROJECTS), cores=rng.randint(1, 4),
                 hours=rng.randint(1, 9)) for n in range(1, JOBS + 1)]
    deposited, spent, done = dict.fromkeys(PROJECTS, 100), dict.fromkeys(PROJECTS, 0), set()
    for project in PROJECTS:
        server.ask("project-add", project=project, member="u")
        server.ask("bank-deposit", project=project, amount=100, since="2025")
    plan = make_plan(jobs)
    for operation, params in plan:
        if operation == "import":
            import_records(params)
            continue
        if operation == "mistake":
            assert server.ask("bank-refund", kill=rng.random() < 0.1, **params)[0] == 200
            continue
        status, answer = server.ask(operation, kill=rng.random() < 0.015, **params)
        assert status in (200, 409) or (operation == "bank-refund" and status == 422), answer
        if status != 200 or params.get("id") is None or params["id"] in done:
            continue
        done.add(params["id"])
        if operation == "bank-refund":
            spent[jobs[params["job"] - 1]["project"]] -= 1
        else:
            deposited[params["project"]] += params["amount"] * (1 if operation == "bank-deposit" else -1)
            if operation == "bank-transfer":
                deposited[params["target"]] += params["amount"]
    import_records(jobs)
    void_mistakes(server)
    for job in jobs:
        spent[job["project"]] += job["cores"] * job["hours"]
    balances = server.ask("balance")[1]
    found = [(row["deposited"], row["spent"], row["held"], row["balance"]) for row in balances]
    assert found == [(deposited[p], spent[p], 0, deposited[p] - spent[p]) for p in PROJECTS], found
    assert len(plan) > 2000 and server.kills > 10 and len(done) > 300
    server.check()


with tempfile.TemporaryDirectory() as folder:
    running = Server(folder)
    try:
        main(running)
    finally:
        running.process.terminate()
        running.process.communicate()

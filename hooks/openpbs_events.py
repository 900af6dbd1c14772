"""What corehour answers to each of OpenPBS's hook events."""
import pwd
import re
from typing import Any, Dict

import corehour_hook as hook
import holdings

ATTRIBUTES = ("project", "Account_Name", "queue", "euser", "egroup", "group_list", "Job_Owner",
              "array_indices_submitted", "interactive")
RESOURCES = ("select", "nodes", "ncpus", "ngpus", "mem", "walltime")
OTHER = "Resource_List."  # begins the names of all other resources, among what read() returns


def resource(job: Any, name: str) -> Any:
    try:
        return job.Resource_List[name]
    except Exception:  # ngpus exists only where the site has defined it
        return None


def read(job: Any) -> Dict[str, str]:
    """What is set, as text."""
    values = {name: getattr(job, name, None) for name in ATTRIBUTES}
    values.update({name: resource(job, name) for name in RESOURCES})
    values.update({OTHER + name: resource(job, name)
                   for name in job.Resource_List.keys() if name not in RESOURCES})
    return {name: str(value) for name, value in values.items() if value is not None}


def sum_chunks(select: str) -> hook.Job:
    """`2:ncpus=4:mem=1gb+ngpus=1`. Chunks may share a node, so they do not tell the number of nodes."""
    cores = gpus = memory = 0
    for chunk in select.split("+"):
        copies, each = hook.count(chunk.partition(":")[0]) or 1, hook.pairs(chunk, ":")
        cores += copies * (hook.count(each.get("ncpus", "1")) or 0)
        gpus += copies * (hook.count(each.get("ngpus")) or 0)
        memory += copies * hook.size(each.get("mem"))
    return {"cores": cores, "gpus": gpus, "mem": hook.memory(memory)}


def job_size(given: Dict[str, str]) -> hook.Job:
    if "select" in given:
        return sum_chunks(given["select"])
    job = hook.node_request(given["nodes"]) if "nodes" in given else {}
    # Beside `nodes`, these are totals that the server shares out among the nodes.
    return {**job, "cores": max(int(job.get("cores") or 0), hook.count(given.get("ncpus")) or 1),
            "gpus": max(int(job.get("gpus") or 0), hook.count(given.get("ngpus")) or 0),
            "mem": hook.memory(hook.size(given.get("mem")))}


def job_resources(given: Dict[str, str], gpus: int) -> hook.Job:
    job_wide = {name[len(OTHER):]: value for name, value in given.items() if name.startswith(OTHER)}
    return holdings.pbs_holdings(given.get("select", given.get("nodes", "")), job_wide, gpus).options()


def altered(old: Dict[str, str], changes: Dict[str, str]) -> Dict[str, str]:
    """The job after `qalter`, without what the server made from the old request and will make anew."""
    outdated = set()
    # A job that asks in the old forms has a `select` too. One that was given its `select` refuses them.
    if changes.keys() & {"nodes", "ncpus", "ngpus", "mem"}:
        outdated.add("select")
    if "nodes" in changes:
        implied = hook.node_request(old["nodes"]) if "nodes" in old else {"cores": 1}
        outdated |= {name for name, key in (("ncpus", "cores"), ("ngpus", "gpus"))
                     if old.get(name) == str(implied.get(key))}
    if "select" in changes:
        outdated |= {OTHER + name for name in hook.pairs(old.get("select", "").replace("+", ":"), ":")}
    if "group_list" in changes:
        outdated.add("egroup")
    kept = {name: value for name, value in old.items() if name not in outdated}
    # An empty value unsets the attribute.
    return {name: value for name, value in {**kept, **changes}.items() if value}


def group_of(given: Dict[str, str], user: str) -> str:
    """Until a job is queued it has no egroup, which will be the one that it asks for or else the user's."""
    group = given.get("egroup") or re.split("[@,]", given.get("group_list", ""))[0]
    try:
        return group or str(pwd.getpwnam(user).pw_gid)
    except KeyError:
        return ""


def describe(given: Dict[str, str], requestor: str) -> hook.Job:
    project = given.get("project", "")
    user = given.get("euser") or given.get("Job_Owner", "").partition("@")[0] or requestor
    size = job_size(given)
    return {"user": user, "group": group_of(given, user),
            "project": project if project not in ("", "_pbs_project_default") else given.get("Account_Name"),
            "partition": given.get("queue", "").partition("@")[0], "time": hook.clock(given.get("walltime")),
            "tasks": hook.array_size(given.get("array_indices_submitted")),
            # It holds the port on which qsub -I listens.
            "interactive": given.get("interactive", "0") not in ("0", "False"),
            **size, **job_resources(given, int(size["gpus"] or 0))}


def on_submit(event: Any) -> hook.Answer:
    return hook.admit(describe(read(event.job), event.requestor))


def on_modify(event: Any, queued: bool) -> hook.Answer:
    """`job` has only what changes. The scheduler's own comments and estimates come this way too."""
    old = read(event.job_o)
    before = describe(altered(old, {}), event.requestor)
    after = describe(altered(old, read(event.job)), event.requestor)
    # A running job's own hold would count against it, so only a change of project is judged.
    if after == before or (not queued and after["project"] == before["project"]):
        return hook.Answer(True)
    return hook.admit(after)


def on_run(event: Any) -> hook.Answer:
    """A job that is refused stays queued with the reason as its comment, and is tried again.

    Somebody waits for an interactive job, so only a cap keeps that from starting.
    """
    job = describe(read(event.job), event.requestor)
    name = re.sub(r"\[([0-9]+)\]", r"_\1", event.job.id.partition(".")[0])
    start = {**job, "job": name, "tasks": None, "interactive": None, "caps-only": job["interactive"]}
    answer = hook.guarded(lambda: hook.hold(start))
    return answer._replace(admitted=True) if job["interactive"] and answer.failure else answer


def decide(pbs: Any, event: Any) -> hook.Answer:
    def modify(event: Any) -> hook.Answer:
        return on_modify(event, event.job_o.job_state not in (pbs.JOB_STATE_RUNNING, pbs.JOB_STATE_SUSPEND))

    handlers = {pbs.QUEUEJOB: on_submit, pbs.MOVEJOB: on_submit, pbs.MODIFYJOB: modify, pbs.RUNJOB: on_run}
    return hook.guarded(lambda: handlers[event.type](event))

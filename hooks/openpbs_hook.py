"""The file to import into OpenPBS, for the events queuejob, modifyjob, movejob and runjob."""
import sys

import pbs  # type: ignore[import]

FOLDER = "/usr/local/share/corehour/hooks"

event = pbs.event()
try:
    # The server keeps one interpreter for all runs of all hooks.
    if FOLDER not in sys.path:
        sys.path.append(FOLDER)
    import openpbs_events
except ImportError as error:
    pbs.logmsg(pbs.LOG_WARNING, f"corehour: {error}; the job is admitted unchecked")
    event.accept()

answer = openpbs_events.decide(pbs, event)
if not answer.admitted:
    event.reject("corehour: " + answer.message)
if answer.message or answer.failure:
    pbs.logmsg(pbs.LOG_WARNING, f"corehour: {event.requestor}: {answer.message or answer.failure}")
event.accept()

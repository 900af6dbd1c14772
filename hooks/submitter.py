"""For the hooks that run inside the user's own qsub or bsub."""
import os
import pwd
import sys
from typing import Callable

from corehour_hook import Answer, Job, guarded


def identity() -> Job:
    return {"user": pwd.getpwuid(os.getuid()).pw_name, "group": os.getgid()}


def is_admitted(decide: Callable[[], Answer]) -> bool:
    """Tells the user on standard error, since standard output belongs to the scheduler."""
    answer = guarded(decide)
    if answer.message:
        print("corehour:", answer.message, file=sys.stderr)
    return answer.admitted

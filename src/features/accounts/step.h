/* What a plan of `project apply` is made of, and by. */
#pragma once

#include "schedulers/account_control.h"

enum step_status {
    STEP_PLANNED,
    STEP_DONE,
    STEP_FAILED,
    STEP_WAITING, /* for the member's jobs to end */
    STEP_DRIFT,   /* a difference that is left as it is; its action is NO_ACTION */
    STEP_STATUSES,
};

/* Its texts are interned, and all but the account may be NULL. */
struct step {
    struct account_change change;
    const char *project, *detail;
    const char *limits; /* for REMOVE_MEMBER: those of the member's own, which go with them */
    enum step_status status;
    size_t turn; /* it must come after the steps of earlier turns */
};

struct plan_rules {
    bool (*takes_name)(const char *name);    /* see struct account_control */
    bool (*is_user_known)(const char *user); /* to the system */
};

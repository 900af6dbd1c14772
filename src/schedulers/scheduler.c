#include "schedulers/scheduler.h"

bool scheduler_require(const struct scheduler *scheduler, enum scheduler_ability ability, GError **error)
{
    const struct {
        bool is_there;
        const char *action;
    } abilities[] = {
        [CAN_DESCRIBE_JOBS] = { scheduler->describe, "looking up jobs" },
        [CAN_SYNC] = { scheduler->read_history && scheduler->read_queue && scheduler->read_capacity,
                       "following the history and the queue" },
        [CAN_HOLD_JOBS] = { scheduler->set_hold, "holding jobs" },
        [CAN_CANCEL_JOBS] = { scheduler->cancel, "cancelling idle jobs" },
        [CAN_ORDER_QUEUE] = { scheduler->control && scheduler->read_queue, "ordering the queue" },
        [CAN_MANAGE_ACCOUNTS] = { scheduler->accounts, "changing accounts and their members" },
        [CAN_BE_PROBED] = { scheduler->marks, "measuring jobs on their nodes" },
    };

    if (!abilities[ability].is_there)
        return fail(error, ERROR_USAGE, "%s is not supported for %s", abilities[ability].action,
                    scheduler->title);
    return true;
}

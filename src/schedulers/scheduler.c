#include "schedulers/scheduler.h"

bool scheduler_require(const struct scheduler *scheduler, enum scheduler_ability ability, GError **error)
{
    const struct {
        bool is_there;
        const char *action;
    } abilities[] = {
        [CAN_DESCRIBE_JOBS] = { scheduler->describe, "look up the jobs" },
        [CAN_SYNC] = { scheduler->read_history && scheduler->read_queue && scheduler->read_capacity,
                       "follow the history and the queue" },
        [CAN_HOLD_JOBS] = { scheduler->set_hold, "hold the jobs" },
        [CAN_ORDER_QUEUE] = { scheduler->control && scheduler->read_queue, "order the queue" },
        [CAN_BE_PROBED] = { scheduler->marks, "find the processes of the jobs" },
    };

    if (!abilities[ability].is_there)
        return fail(error, ERROR_USAGE, "corehour cannot %s of %s", abilities[ability].action,
                    scheduler->title);
    return true;
}

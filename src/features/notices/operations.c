#include "features/notices/operations.h"

const struct operation *const notices_operations[] = { &notify_operation, &notice_set_operation,
                                                       &notice_list_operation, NULL };

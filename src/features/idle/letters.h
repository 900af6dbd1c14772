/* The notices of a case: the warning, and the word that the job has been cancelled. */
#pragma once

#include "api/request.h"
#include "store/idle_actions.h"
#include "store/outbox.h"

/* Queues the notice of an action that has just been logged as warned or cancelled. `name` may be NULL. */
void idle_letter_queue(const struct request *request, const struct idle_action *action, const char *name);

/* Returns how far the warning of the action's case has come. */
struct notice_status idle_warning_status(store_t *store, const struct idle_action *action);

/* Takes that warning back, unless it has been sent. */
void idle_warning_withdraw(store_t *store, const struct idle_action *action);

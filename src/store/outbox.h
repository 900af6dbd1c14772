/* The outbox: a row for each notice to each recipient, which stays after it is sent so that it is sent once.
 */
#pragma once

#include "base/quantity.h"
#include "db/database.h"

/* Stores hold these numbers. */
enum notice_kind {
    NOTICE_LOW_BALANCE,
    NOTICE_EXPIRING,
    NOTICE_HELD,
    NOTICE_REQUEST,
    NOTICE_INVOICE,
    NOTICE_WASTE,
    NOTICE_IDLE_JOB,
    NOTICE_KINDS,
};

/* Stores hold these numbers. */
enum notice_state {
    NOTICE_ABSENT,     /* it was never queued */
    NOTICE_WAITING,    /* sendmail has not taken it yet */
    NOTICE_SENT,       /* sendmail has taken it */
    NOTICE_NO_ADDRESS, /* this one and those below will never be sent */
    NOTICE_TURNED_OFF,
    NOTICE_OUTDATED,
    NOTICE_FOR_NOBODY, /* it is no notice, and only keeps its key; see outbox_note_key() */
};

/* What makes a notice the same as another. Any of its texts but the key may be NULL. */
struct notice_name {
    enum notice_kind kind;
    const char *user; /* the recipient; NULL for the administrators */
    const char *project, *cluster;
    const char
        *key; /* the occasion, such as a job's id and start; it must name no user, project or cluster */
};

struct notice_status {
    int64_t id;
    enum notice_state state;
    int64_t queued, sent; /* UNKNOWN if that has not happened */
};

/* Returns how far the notice has come. */
struct notice_status outbox_status(store_t *store, const struct notice_name *name);

/* Returns true if a notice of this kind has been queued with the key, for anybody. */
bool outbox_has_key(store_t *store, enum notice_kind kind, const char *key);

/* Makes that true from now on, also where the occasion has given nobody a notice. */
void outbox_note_key(store_t *store, enum notice_kind kind, const char *key, int64_t now);

/* Adds a notice that waits, and returns its id. `expires` may be UNKNOWN. */
int64_t outbox_add(store_t *store, const struct notice_name *name, const char *text, int64_t now,
                   int64_t expires);

/* Adds one of the values that the notice's text puts in. */
void outbox_add_fact(store_t *store, int64_t notice, const char *name, const char *value);

/* Makes sure that the notice is not sent, unless it has been or sendmail has it at this moment. */
void outbox_withdraw(store_t *store, const struct notice_name *name);

/* Removes what the user's notices say, which may name their jobs, and drops those that wait. */
void outbox_erase(store_t *store, const char *user);

/* Turns the notices that wait into mails: one for each recipient and kind, and no more than a day's limit. */
#pragma once

#include "api/request.h"
#include "features/outbox/texts.h"

/* It owns all that it points to, since it outlasts its transaction. */
struct outgoing {
    enum notice_kind kind;
    char *user;      /* NULL for the administrators */
    char *projects;  /* those that it is about, with commas between; may be empty */
    char **to;       /* none if the recipient has no address */
    char *full_name; /* may be NULL */
    letter_t letter;
    char *id;
    GArray *notices;    /* struct stored_notice, with only what outbox_claim() reads */
    bool is_over_limit; /* the recipient has had the day's mails of this kind */
    bool is_taken;      /* sendmail may have it at this moment, from another process */
    bool is_paused;     /* sendmail has timed out on it too lately */
};

/* Drops the notices that nobody is to get, within a transaction that writes. */
void post_drop_unwanted(const struct request *request, int64_t now);

/*
 * Returns a struct outgoing for each mail that waits, by kind and recipient. The caller frees the array. In a
 * transaction that writes, `asks_system` must be false, and names then come only from the store.
 */
GPtrArray *post_gather(const struct request *request, const texts_t *texts, int64_t now, bool asks_system);

/*
 * How a feature tells somebody something. It queues a notice in the transaction that writes the cause, so
 * that either both are stored or neither is. `notify` sends it later, and sees to addresses, to what users
 * have turned off, and to floods. outbox_status() tells whether and when it was sent, and outbox_withdraw()
 * takes back one that is no longer true.
 */
#pragma once

#include "api/request.h"
#include "features/outbox/kinds.h"

/* A value for a text's {name}. A line of the text is left out if a fact in it is NULL or empty. */
struct fact {
    const char *name, *value;
};

/* Writes a list of facts in place. */
#define FACTS(...) ((const struct fact[]){ __VA_ARGS__, { 0 } })

struct notice {
    struct notice_name name;
    /*
     * Names the file texts/NAME.txt here, which has a line "Subject: ...", an empty line, and the body.
     * Beside the facts, it may use {user}, {project}, {cluster} and {link}. The greeting and the footer are
     * added.
     */
    const char *text;
    const struct fact *facts; /* they may hold anything that users type, and several lines */
    const char *page;         /* the dashboard's, for {link}, such as "project?name={project}"; may be NULL */
    int64_t expires;          /* from then on it is not worth sending; 0 for never */
};

/*
 * Queues a notice, within a transaction that writes. Returns false, and does nothing, if the site does not
 * send the kind, or if a notice of that name has been queued before.
 */
bool notice_queue(const struct request *request, const struct notice *notice, int64_t now);

/* Gives a notice that waits, or is outdated, its present facts, and makes it wait. */
void notice_renew(store_t *store, const struct notice *notice);

/* Returns the managers of the project, or of the nearest above it that has any. The caller frees the array.
 */
GPtrArray *notice_managers(store_t *store, const char *project);

/* Queues a notice for each of those of its project. */
void notice_queue_for_managers(const struct request *request, const struct notice *notice, int64_t now);

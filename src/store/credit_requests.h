/* What managers have asked the administrators for: more credits, or more time for those that they have. */
#pragma once

#include "base/quantity.h"
#include "db/database.h"

/* Stores hold these numbers. */
enum request_state { REQUEST_PENDING, REQUEST_APPROVED, REQUEST_DECLINED, REQUEST_WITHDRAWN, REQUEST_STATES };

/* What is asked for, or granted. */
struct request_terms {
    int64_t amount;  /* UNKNOWN in a request for time */
    int64_t since;   /* UNKNOWN for the moment of the approval */
    int64_t until;   /* UNKNOWN for never */
    int64_t deposit; /* the id of the one deposit that is to last longer; else UNKNOWN */
};

/* Its texts last until the transaction ends. */
struct credit_request {
    int64_t id;
    const char *project, *asked_by, *note;
    int64_t asked_at;
    struct request_terms asked;
    enum request_state state;

    /* These are NULL or UNKNOWN while it is pending. */
    const char *decided_by, *answer;
    int64_t decided_at;

    /* These are UNKNOWN unless it is approved. */
    struct request_terms granted;
    int64_t action;   /* the id of the deposit that was made */
    int64_t extended; /* the credits that more time has brought back, or kept from lapsing */
};

static inline bool request_is_for_time(const struct credit_request *request)
{
    return !is_known(request->asked.amount);
}

/* Stores a request as pending, and returns its id. */
int64_t credit_requests_add(store_t *store, const struct credit_request *request);

/* Stores the request's state, and all that comes with a decision. */
void credit_requests_decide(store_t *store, const struct credit_request *request);

/* Fills in the request with this id. Returns false if there is none. */
bool credit_requests_get(store_t *store, int64_t id, struct credit_request *request);

/*
 * Returns an array of struct credit_request in order of id: those that are pending, or were decided from
 * then on. The caller frees it.
 */
GArray *credit_requests_read(store_t *store, int64_t decided_since);

static inline const struct credit_request *credit_request_at(const GArray *requests, size_t index)
{
    return &g_array_index(requests, struct credit_request, index);
}

/*
 * Cuts the time of each user and project into stretches, in each of which the attributes that a request
 * asks about stay the same. Usage is divided among those as it is among periods.
 */
#pragma once

#include "features/report/where.h"

struct stretch {
    int64_t from, until; /* the first is from INT64_MIN, and the last until INT64_MAX */
    bool passes;         /* the conditions of --where hold in it */
};

/* The stretches of one user together with one project. It lasts as long as the timelines that it is from. */
struct timeline {
    const GArray *of[HOLDER_KINDS]; /* struct stretch, in order */
};

typedef struct timelines timelines_t;

/*
 * `conditions` are from where_read(). `fields` are the struct attribute_field that usage is grouped by, and
 * may be NULL. Returns NULL if there is neither. The caller keeps the arguments until it frees the result.
 */
timelines_t *timelines_new(const struct request *request, const GArray *conditions, const GArray *fields);
void timelines_free(timelines_t *timelines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(timelines_t, timelines_free)

/* Returns the timeline of a user's usage in a project. Each holder's part is worked out only once. */
struct timeline timelines_get(timelines_t *timelines, struct holders holders);

/* Returns the stretch that holds an instant. */
struct stretch timeline_at(struct timeline timeline, int64_t instant);

/* Returns false if the conditions hold at no time. */
bool timeline_may_pass(struct timeline timeline);

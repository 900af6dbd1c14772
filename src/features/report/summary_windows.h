/* The two times that `summary` sets side by side, and how much of them the store holds. */
#pragma once

#include "api/operation.h"
#include "base/zone.h"

typedef struct summary_windows {
    zone_t *zone;
    struct span asked;
    struct span current;  /* what was asked for, cut where it is not over or the store ends */
    struct span previous; /* the same part of the period before */
    int months;           /* how far back that is; 0 if it is no whole number of months */
    bool has_runs;        /* some of what was asked for is stored; if not, the two spans are empty */
    bool is_comparable;   /* both are stored whole */
    GArray *gaps;         /* struct span: the times whose runs seem not to be stored */
    GPtrArray *notes;     /* sentences that say what was cut, or why there is no comparison */
} summary_windows_t;

/* Reads --since and --until. Returns NULL on failure. The caller frees it with summary_windows_free(). */
summary_windows_t *summary_windows_new(const struct request *request, GError **error);
void summary_windows_free(summary_windows_t *windows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(summary_windows_t, summary_windows_free)

/* Returns true unless a part of the span that is large enough to matter lies in the gaps. */
bool summary_windows_hold(const summary_windows_t *windows, struct span span);

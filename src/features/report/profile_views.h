/* Gives each profile of a report its view: its labels, and the attributes that it has at the time in hand. */
#pragma once

#include "features/report/summing_state.h"

/* Call it once the grouping is settled. */
void views_begin(summing_t *summing);
void views_clear(summing_t *summing);

/* Sets either the view's labels that a profile gives, or the others. */
void view_set_labels(const summing_t *summing, struct profile_view *view, const struct run *run,
                     bool of_profile);

/* Returns the view's profile. Few reports need that again, so views do not keep theirs. */
const struct run *view_profile(const summing_t *summing, const struct profile_view *view);

/* The slow part of summing_view_of(). */
struct profile_view *summing_make_view(summing_t *summing, int64_t profile);

/* This and the next return NULL if the profile or the run is not wanted. */
static inline struct profile_view *summing_view_of(summing_t *summing, int64_t profile)
{
    if ((size_t)profile < summing->profile_count && summing->view_of[profile])
        return summing->view_of[profile];
    return summing_make_view(summing, profile);
}

struct profile_view *summing_view_of_run(summing_t *summing, const struct stored_run *stored);

/* Says what comes next, so that the processor can fetch its part of the large tables meanwhile. */
static inline void summing_expect(const summing_t *summing, int64_t profile, const char *name)
{
    if ((size_t)profile < summing->profile_count)
        __builtin_prefetch(summing->view_of[profile]);
    if (name)
        label_set_expect(&summing->grouping->labels, name);
}

/* The slow part of summing_turn_to(). */
void summing_enter_stretch(summing_t *summing, struct profile_view *view, int64_t instant);

/*
 * Gives the view the attributes of an instant, and sets its `stretch` to the time for which those hold. Call
 * it before adding usage. Returns false if --where leaves that time out.
 */
static inline bool summing_turn_to(summing_t *summing, struct profile_view *view, int64_t instant)
{
    if (instant < view->stretch.from || instant >= view->stretch.until)
        summing_enter_stretch(summing, view, instant);
    return view->stretch.passes;
}

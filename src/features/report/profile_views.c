#include "features/report/profile_views.h"

#include "base/hash.h"
#include "features/report/gpu_shares.h"
#include "store/profiles.h"

#include <string.h>

void view_set_labels(const summing_t *summing, struct profile_view *view, const struct run *run,
                     bool of_profile)
{
    const grouping_t *grouping = summing->grouping;

    for (size_t i = 0; i < grouping->by_count; i++)
        if (grouping->by[i]->is_in_profile == of_profile && grouping->by[i]->label)
            view->labels[i] = label_set_intern(&summing->grouping->labels,
                                               grouping->by[i]->label(run, &summing->selection->naming));
}

const struct run *view_profile(const summing_t *summing, const struct profile_view *view)
{
    return profiles_get(summing->store, view->profile);
}

static size_t size_of_view(const summing_t *summing)
{
    return sizeof(struct profile_view) + summing->grouping->by_count * sizeof(const char *);
}

/* Sets the labels that a view can be told by, and returns how many they are. */
static size_t key_of_view(const summing_t *summing, const struct profile_view *view, const char **key)
{
    const grouping_t *grouping = summing->grouping;
    size_t count = 0;

    key[count++] = view->cluster;
    key[count++] = view->user;
    for (size_t i = 0; i < grouping->by_count; i++)
        if (grouping->by[i]->is_in_profile)
            key[count++] = view->labels[i];
    return count;
}

static struct profile_view *keep_view(summing_t *summing, const struct profile_view *view)
{
    const size_t size = size_of_view(summing);
    struct profile_view *kept = pool_take(&summing->memory, size, _Alignof(struct profile_view));

    memcpy(kept, view, size);
    g_ptr_array_add(summing->views, kept);
    return kept;
}

/* Returns the view that has the same labels as this one, which it keeps if there is none. */
static struct profile_view *share_view(summing_t *summing, const struct profile_view *view)
{
    const char *key[MAX_DIMENSIONS + 2], *other_key[MAX_DIMENSIONS + 2];
    const size_t size = key_of_view(summing, view, key) * sizeof *key;
    const uint32_t hash = hash_words(key, size);
    struct hash_search search = hash_search(&summing->shared_views, hash);

    for (size_t number; hash_search_next(&search, &number);) {
        key_of_view(summing, summing->views->pdata[number], other_key);
        if (memcmp(key, other_key, size) == 0)
            return summing->views->pdata[number];
    }
    hash_index_add(&summing->shared_views, hash, summing->views->len);
    return keep_view(summing, view);
}

struct profile_view *summing_make_view(summing_t *summing, int64_t profile)
{
    const bool exists = (size_t)profile < summing->profile_count;
    struct run fields;

    if (exists && !summing->selection->wanted[profile])
        return NULL;
    /* An id that is out of range is looked up too, so that the store notes the damage. */
    if (!profiles_read(summing->store, profile, &fields) || !exists)
        return NULL;
    struct profile_view *view = memset(summing->new_view, 0, size_of_view(summing));
    view->profile = profile;
    view_set_labels(summing, view, &fields, true);
    if (summing->utilisation)
        view->cluster = label_set_intern(&summing->grouping->labels, fields.cluster);
    if (summing->timelines)
        view->timeline = timelines_get(summing->timelines, holders_of(&fields, &summing->selection->naming));
    else
        view->stretch = (struct stretch){ INT64_MIN, INT64_MAX, .passes = true };
    if (!summing->grouping->skips_users)
        view->user = label_set_intern(&summing->grouping->labels, user_of(&fields, NULL));
    if (summing->divides_types && has_gpu_mix(&fields))
        view->undivided = g_new0(struct group_set, 1);
    const bool is_its_own = summing->timelines || summing->gpus_believed_since || view->undivided;
    summing->view_of[profile] = is_its_own ? keep_view(summing, view) : share_view(summing, view);
    return summing->view_of[profile];
}

struct profile_view *summing_view_of_run(summing_t *summing, const struct stored_run *stored)
{
    if (!run_has_usage(&stored->run) || !selection_has_kind(summing->selection, &stored->run, NULL))
        return NULL;
    return summing_view_of(summing, stored->profile);
}

void summing_enter_stretch(summing_t *summing, struct profile_view *view, int64_t instant)
{
    const grouping_t *grouping = summing->grouping;
    const selection_t *selection = summing->selection;
    const struct holders holders = holders_of(view_profile(summing, view), &selection->naming);

    view->stretch = timeline_at(view->timeline, instant);
    view->last_group = NULL;
    for (size_t i = 0; i < grouping->by_count && view->stretch.passes; i++)
        if (grouping->by[i]->attribute)
            view->labels[i] = label_set_intern(
                &summing->grouping->labels,
                attribute_field_value(selection->request, grouping->by[i]->attribute, holders, instant));
}

static void clear_view(void *data)
{
    struct profile_view *view = data;

    if (view->undivided)
        group_set_clear(view->undivided);
    g_free(view->undivided);
}

void views_begin(summing_t *summing)
{
    summing->profile_count = profiles_count(summing->store);
    summing->view_of = g_new0(struct profile_view *, summing->profile_count);
    summing->new_view = pool_take(&summing->memory, size_of_view(summing), _Alignof(struct profile_view));
    summing->views = g_ptr_array_new_with_free_func(clear_view);
}

void views_clear(summing_t *summing)
{
    g_clear_pointer(&summing->views, g_ptr_array_unref);
    g_clear_pointer(&summing->view_of, g_free);
    hash_index_clear(&summing->shared_views);
}

#include "features/report/timelines.h"

struct timelines {
    const struct request *request;
    const GArray *conditions;
    GPtrArray *fields[HOLDER_KINDS];   /* struct attribute_field: all that are filtered or grouped by */
    GHashTable *by_name[HOLDER_KINDS]; /* arrays of struct stretch; under "" for the lack of a holder */
};

timelines_t *timelines_new(const struct request *request, const GArray *conditions, const GArray *fields)
{
    if (conditions->len == 0 && (!fields || fields->len == 0))
        return NULL;
    timelines_t *timelines = g_new(timelines_t, 1);

    timelines->request = request;
    timelines->conditions = conditions;
    for (enum holder_kind kind = 0; kind < HOLDER_KINDS; kind++) {
        timelines->fields[kind] = g_ptr_array_new();
        timelines->by_name[kind] =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    }
    for (size_t i = 0; i < conditions->len; i++) {
        struct attribute_field *field = &g_array_index(conditions, struct condition, i).field;
        g_ptr_array_add(timelines->fields[field->kind], field);
    }
    for (size_t i = 0; fields && i < fields->len; i++) {
        struct attribute_field *field = &g_array_index(fields, struct attribute_field, i);
        g_ptr_array_add(timelines->fields[field->kind], field);
    }
    return timelines;
}

void timelines_free(timelines_t *timelines)
{
    if (!timelines)
        return;
    for (enum holder_kind kind = 0; kind < HOLDER_KINDS; kind++) {
        g_ptr_array_unref(timelines->fields[kind]);
        g_hash_table_unref(timelines->by_name[kind]);
    }
    g_free(timelines);
}

static bool passes_at(const timelines_t *timelines, enum holder_kind kind, struct holders holders,
                      int64_t instant)
{
    for (size_t i = 0; i < timelines->conditions->len; i++) {
        const struct condition *condition = &g_array_index(timelines->conditions, struct condition, i);
        if (condition->field.kind == kind &&
            !condition_holds(condition,
                             attribute_field_value(timelines->request, &condition->field, holders, instant)))
            return false;
    }
    return true;
}

static int compare_instants(const void *a, const void *b)
{
    return compare_integers(*(const int64_t *)a, *(const int64_t *)b);
}

static GArray *make_stretches(const timelines_t *timelines, enum holder_kind kind, struct holders holders)
{
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(int64_t));
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    struct stretch stretch = { .from = INT64_MIN, .until = INT64_MAX };

    g_array_append_val(ends, stretch.until);
    for (size_t i = 0; i < timelines->fields[kind]->len; i++) {
        g_autoptr(GArray) changes =
            attribute_field_changes(timelines->request, timelines->fields[kind]->pdata[i], holders);
        g_array_append_vals(ends, changes->data, changes->len);
    }
    g_array_sort(ends, compare_instants);
    for (size_t i = 0; i < ends->len; i++) {
        stretch.until = g_array_index(ends, int64_t, i);
        if (stretch.until == stretch.from)
            continue;
        stretch.passes = passes_at(timelines, kind, holders, MAX(stretch.from, 0));
        g_array_append_val(stretches, stretch);
        stretch.from = stretch.until;
    }
    return stretches;
}

struct timeline timelines_get(timelines_t *timelines, struct holders holders)
{
    const char *const names[HOLDER_KINDS] = { [OF_USER] = holders.user, [OF_PROJECT] = holders.project };
    struct timeline timeline;

    for (enum holder_kind kind = 0; kind < HOLDER_KINDS; kind++) {
        /* Where nothing is asked of a kind, all its holders are alike. */
        const char *key = names[kind] && timelines->fields[kind]->len > 0 ? names[kind] : "";
        GArray *stretches = g_hash_table_lookup(timelines->by_name[kind], key);
        if (!stretches) {
            stretches = make_stretches(timelines, kind, holders);
            g_hash_table_insert(timelines->by_name[kind], g_strdup(key), stretches);
        }
        timeline.of[kind] = stretches;
    }
    return timeline;
}

static struct stretch stretch_at(const GArray *stretches, int64_t instant)
{
    size_t first = 0, last = stretches->len - 1;

    while (first < last) {
        const size_t middle = (first + last) / 2;
        if (g_array_index(stretches, struct stretch, middle).until <= instant)
            first = middle + 1;
        else
            last = middle;
    }
    return g_array_index(stretches, struct stretch, first);
}

struct stretch timeline_at(struct timeline timeline, int64_t instant)
{
    const struct stretch user = stretch_at(timeline.of[OF_USER], instant),
                         project = stretch_at(timeline.of[OF_PROJECT], instant);

    return (struct stretch){ .from = MAX(user.from, project.from),
                             .until = MIN(user.until, project.until),
                             .passes = user.passes && project.passes };
}

bool timeline_may_pass(struct timeline timeline)
{
    struct stretch stretch = timeline_at(timeline, INT64_MIN);

    while (!stretch.passes && stretch.until < INT64_MAX)
        stretch = timeline_at(timeline, stretch.until);
    return stretch.passes;
}

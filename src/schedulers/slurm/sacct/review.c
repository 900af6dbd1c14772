#include "schedulers/slurm/sacct/review.h"

#include "base/text.h"

/* This many records wait for one with GPUs. After that, a count of 0 is unknown until such a record comes. */
#define MAX_HELD 8192
#define IDS_PER_GROUP 64

/* Neighbouring job ids, or neighbouring tasks of one array, so that a million jobs take little memory. */
struct id_group {
    int64_t job, first_task;
    uint64_t has_run; /* a bit for each id */
    struct lone_steps {
        size_t count, first_line;
    } * lone; /* for each id; NULL until a step has come before its run */
};

typedef struct sacct_review {
    const struct sink *outer;
    bool is_stopped;

    bool is_for_sync;
    GHashTable *gpu_clusters;     /* the names of those that have shown a GPU */
    const char *last_gpu_cluster; /* the one of those that was last asked about, or NULL */
    GArray *held;                 /* struct run, which wait to see if their cluster counts GPUs */
    GStringChunk *texts;
    bool has_given_up; /* MAX_HELD records came without a GPU, so no more are held */

    GHashTable *groups; /* a set of struct id_group */
    struct id_group *last_group;
} sacct_review_t;

static guint hash_group(const void *key)
{
    const struct id_group *group = key;

    return (guint)(group->job * 31 + group->first_task);
}

static gboolean groups_are_equal(const void *first, const void *second)
{
    const struct id_group *a = first, *b = second;

    return a->job == b->job && a->first_task == b->first_task;
}

static void free_group(void *data)
{
    g_free(((struct id_group *)data)->lone);
    g_free(data);
}

static void note_id(sacct_review_t *review, const struct run *record)
{
    const bool is_task = is_known(record->task);
    const int64_t index = (is_task ? record->task : record->job) % IDS_PER_GROUP;
    const struct id_group key = {
        .job = is_task ? record->job : record->job - index,
        .first_task = is_task ? record->task - index : UNKNOWN,
    };
    struct id_group *group = review->last_group;

    if (!group || !groups_are_equal(group, &key))
        group = g_hash_table_lookup(review->groups, &key);
    if (!group) {
        group = g_new(struct id_group, 1);
        *group = key;
        g_hash_table_add(review->groups, group);
    }
    review->last_group = group;
    if (!record->step)
        group->has_run |= UINT64_C(1) << index;
    if (group->has_run >> index & 1)
        return;
    if (!group->lone)
        group->lone = g_new0(struct lone_steps, IDS_PER_GROUP);
    if (group->lone[index].count == 0)
        group->lone[index].first_line = record->line;
    group->lone[index].count++;
}

static void warn_of_lone_steps(const sacct_review_t *review)
{
    size_t count = 0, first_line = SIZE_MAX;
    const struct id_group *group;
    GHashTableIter groups;

    g_hash_table_iter_init(&groups, review->groups);
    while (g_hash_table_iter_next(&groups, (void **)&group, NULL)) {
        for (size_t i = 0; group->lone && i < IDS_PER_GROUP; i++) {
            if (group->has_run >> i & 1 || group->lone[i].count == 0)
                continue;
            count += group->lone[i].count;
            first_line = MIN(first_line, group->lone[i].first_line);
        }
    }
    if (count == 0)
        return;
    g_autofree char *message = g_strdup_printf(
        "%zu step%s %s no job in this export; a step is no usage of its own, and adds its CPU "
        "time and memory only once its job is read",
        count, plural((gint64)count), count == 1 ? "has" : "have");
    review->outer->note(first_line, message, false, review->outer->data);
}

static bool has_shown_gpu(sacct_review_t *review, const char *cluster)
{
    if (!review->last_gpu_cluster || strcmp(review->last_gpu_cluster, cluster) != 0)
        review->last_gpu_cluster = g_hash_table_lookup(review->gpu_clusters, cluster);
    return review->last_gpu_cluster != NULL;
}

static bool is_in_doubt(sacct_review_t *review, const struct run *record)
{
    return record->gpus == 0 && !review->is_for_sync &&
           !has_shown_gpu(review, record->cluster ? record->cluster : "");
}

static void hand_on(sacct_review_t *review, const struct run *record)
{
    struct run copy;

    if (is_in_doubt(review, record)) {
        copy = *record;
        copy.gpus = UNKNOWN;
        copy.weak &= ~NUMBER_BIT(gpus);
        copy.early &= ~NUMBER_BIT(gpus);
        record = &copy;
    }
    if (!review->is_stopped)
        review->is_stopped = !review->outer->take(record, review->outer->data);
}

static void release(sacct_review_t *review)
{
    for (size_t i = 0; i < review->held->len; i++)
        hand_on(review, &g_array_index(review->held, struct run, i));
    g_array_set_size(review->held, 0);
    g_string_chunk_clear(review->texts);
}

static bool take(const struct run *record, void *data)
{
    sacct_review_t *review = data;
    const char *cluster = record->cluster ? record->cluster : "";

    note_id(review, record);
    if (record->gpus > 0 && !has_shown_gpu(review, cluster))
        g_hash_table_add(review->gpu_clusters, g_strdup(cluster));
    if (review->held->len == 0 && (review->has_given_up || !is_in_doubt(review, record))) {
        hand_on(review, record);
        return !review->is_stopped;
    }
    g_array_append_vals(review->held, record, 1);
    run_keep_texts(&g_array_index(review->held, struct run, review->held->len - 1), review->texts);
    review->has_given_up = review->held->len == MAX_HELD;
    if (review->has_given_up)
        release(review);
    return !review->is_stopped;
}

static void note(size_t line, const char *message, bool is_loss, void *data)
{
    const sacct_review_t *review = data;

    review->outer->note(line, message, is_loss, review->outer->data);
}

static void begin_export(void *data)
{
    sacct_review_t *review = data;

    release(review);
    if (review->outer->begin_export)
        review->outer->begin_export(review->outer->data);
}

bool sacct_read_with_review(reading_t *reading, bool (*read)(reading_t *, GError **), GError **error)
{
    sacct_review_t review = {
        .outer = reading->sink,
        .is_for_sync = reading->options->is_for_sync,
        .gpu_clusters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .held = g_array_new(FALSE, FALSE, sizeof(struct run)),
        .texts = g_string_chunk_new(64 * KIB),
        .groups = g_hash_table_new_full(hash_group, groups_are_equal, free_group, NULL),
    };
    const struct sink inner = { .take = take, .note = note, .begin_export = begin_export, .data = &review };

    reading->sink = &inner;
    bool is_read = read(reading, error);
    reading->sink = review.outer;

    release(&review);
    if (!review.is_stopped)
        warn_of_lone_steps(&review);
    g_hash_table_unref(review.gpu_clusters);
    g_array_unref(review.held);
    g_string_chunk_free(review.texts);
    g_hash_table_unref(review.groups);
    return is_read;
}

#include "store/erasure_records.h"

#include "codec/job_series_pack.h"
#include "codec/wire_batch.h"
#include "db/sql.h"
#include "store/name_change.h"
#include "store/present_names.h"
#include "store/proc_blocks.h"
#include "store/profiles.h"
#include "store/runs.h"

static void hide_texts(struct run *run, void *pseudonym)
{
    hide_texts_of_run(run, pseudonym);
}

static void erase_runs(store_t *store, const char *pseudonym)
{
    profiles_follow_renames(store);
    const size_t count = profiles_count(store);
    g_autofree bool *is_theirs = g_new0(bool, count + 1);

    for (size_t id = 0; id < count; id++) {
        const struct run *profile = profiles_get(store, (int64_t)id);
        is_theirs[id] = profile && texts_are_same(pseudonym_of_run(store, profile), pseudonym);
    }
    runs_revise_texts(store, is_theirs, hide_texts, (void *)pseudonym);
}

static void erase_block(const struct block *block, const proc_list_t *sums, void *store)
{
    g_autoptr(proc_list_t) hidden_sums = hide_erased_procs(store, sums);
    g_autoptr(proc_list_t) records = hidden_sums ? blocks_read(store, block, false) : NULL;
    g_autoptr(proc_list_t) hidden = hide_erased_procs(store, records);

    /* The block may only have people who were erased earlier. */
    if (hidden && blocks_checksum_of(hidden) != blocks_checksum_of(records))
        blocks_set_detail(store, block, block->kind, hidden);
}

/* Returns the packed series with the pseudonym, or NULL if none is an erased user's. The caller frees it. */
static GString *hide_in_series(store_t *store, struct bytes bytes, int64_t *uid)
{
    g_autoptr(GPtrArray) list = job_series_list_new();
    g_autoptr(GString) packed = g_string_new(NULL);
    bool has_changed = false;

    if (!unpack_series_list(bytes, list))
        sql_note_damage(store);
    for (size_t i = 0; i < list->len; i++) {
        job_series_t *series = list->pdata[i];
        if (present_names_of_series(store, series))
            has_changed = true;
        pack_job_series(packed, series);
        *uid = series->uid;
    }
    return has_changed ? g_steal_pointer(&packed) : NULL;
}

static void erase_series_of(store_t *store, int64_t uid)
{
    sql_t *rows =
        sql_start(store, "SELECT job, task, cluster, host, first_ms, detail FROM tracks WHERE uid = $1", uid);

    while (sql_row(store, rows)) {
        int64_t new_uid = uid;
        g_autoptr(GString) packed = hide_in_series(store, sql_bytes(rows, 5), &new_uid);
        if (packed)
            sql_run(store,
                    "UPDATE tracks SET uid = $7, detail = $8 WHERE job = $1 AND task = $2 AND cluster = $3"
                    " AND host = $4 AND uid = $5 AND first_ms = $6",
                    sql_integer(rows, 0), sql_integer(rows, 1), sql_text(store, rows, 2),
                    sql_text(store, rows, 3), uid, sql_integer(rows, 4), new_uid, bytes_of(packed));
    }
}

static void erase_series(store_t *store, const survey_t *survey)
{
    g_autoptr(GList) uids = survey_sorted(survey->series_uids);

    for (const GList *uid = uids; uid; uid = uid->next)
        erase_series_of(store, g_ascii_strtoll(uid->data, NULL, 10));
    sql_t *rows = sql_start(store, "SELECT cluster, host, tracks FROM sampled_nodes");
    while (sql_row(store, rows)) {
        int64_t uid;
        g_autoptr(GString) packed = hide_in_series(store, sql_bytes(rows, 2), &uid);
        if (packed)
            sql_run(store, "UPDATE sampled_nodes SET tracks = $3 WHERE cluster = $1 AND host = $2",
                    sql_text(store, rows, 0), sql_text(store, rows, 1), bytes_of(packed));
    }
}

static void hide_in_batch(store_t *store, batch_t *batch)
{
    proc_list_t *hidden = hide_erased_procs(store, batch->procs);

    for (size_t i = 0; i < batch->runs->len; i++)
        present_names_of_run(store, &g_array_index(batch->runs, struct run, i));
    if (hidden) {
        proc_list_free(batch->procs);
        batch->procs = hidden;
    }
    for (size_t i = 0; i < batch->series_list->len; i++) {
        struct bytes bytes;
        int64_t uid;
        bytes.data = g_bytes_get_data(batch->series_list->pdata[i], &bytes.length);
        GString *packed = hide_in_series(store, bytes, &uid);
        if (!packed)
            continue;
        g_bytes_unref(batch->series_list->pdata[i]);
        batch->series_list->pdata[i] = g_string_free_to_bytes(packed);
    }
}

static void hide_in_text(const struct wording *wording, char **text)
{
    char *hidden = wording_apply(wording, *text);

    if (hidden) {
        g_free(*text);
        *text = hidden;
    }
}

/* An upload's name begins with that of whoever sends it, and a line break. */
static void erase_uploads(store_t *store, const survey_t *survey, const struct wording *wording)
{
    sql_t *rows = sql_start(store, "SELECT id, upload, part FROM uploads");

    while (sql_row(store, rows)) {
        const int64_t id = sql_integer(rows, 0);
        const char *upload = sql_lent_text(rows, 1);
        g_autofree char *sender = g_strndup(upload, strcspn(upload, "\n"));
        g_autoptr(batch_t) batch = wire_batch_unpack_own(sql_lent_text(rows, 2), NULL);
        if (!batch || g_ptr_array_find_with_equal_func(survey->names, sender, g_str_equal, NULL)) {
            sql_run(store, "DELETE FROM uploads WHERE id = $1", id);
            continue;
        }
        hide_in_batch(store, batch);
        hide_in_text(wording, &batch->source);
        for (size_t i = 0; i < batch->notes->len; i++)
            hide_in_text(wording, (char **)&batch->notes->pdata[i]);
        g_autofree char *part = wire_batch_pack(batch);
        sql_run(store, "UPDATE uploads SET part = $2 WHERE id = $1", id, part);
    }
}

void erase_records(store_t *store, const survey_t *survey, const char *pseudonym,
                   const struct wording *wording)
{
    erase_runs(store, pseudonym);
    blocks_visit_sums(store, erase_block, store);
    erase_series(store, survey);
    erase_uploads(store, survey, wording);
}

#include "model/batch.h"

#include <string.h>

#define STEPS_IN_A_BLOCK 128

batch_t *batch_new(const char *source)
{
    batch_t *batch = g_new0(batch_t, 1);

    batch->source = g_strdup(source);
    batch->full_size = BATCH_SIZE;
    batch->runs = g_array_new(FALSE, FALSE, sizeof(struct run));
    batch->notes = g_ptr_array_new_with_free_func(g_free);
    batch->series_list = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    batch->texts = g_string_chunk_new(64 * KIB);
    batch->owned_memory = g_ptr_array_new_with_free_func(g_free);
    batch->holders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return batch;
}

void batch_reserve(batch_t *batch, size_t full_size)
{
    batch->full_size = full_size;
    /* An array keeps its memory when it shrinks. */
    g_array_set_size(batch->runs, full_size / sizeof(struct run));
    g_array_set_size(batch->runs, 0);
}

void batch_free(batch_t *batch)
{
    if (!batch)
        return;
    g_free(batch->source);
    g_array_unref(batch->runs);
    g_ptr_array_unref(batch->notes);
    proc_list_free(batch->procs);
    g_ptr_array_unref(batch->series_list);
    g_string_chunk_free(batch->texts);
    g_ptr_array_unref(batch->owned_memory);
    g_hash_table_unref(batch->holders);
    g_free(batch);
}

/*
 * Returns the run that a step belongs to, if that is the last one added; else NULL. Only sacct lists steps
 * under their run. In other logs the run above may be another attempt.
 */
static struct run *run_above(const batch_t *batch, const struct run *step)
{
    if (batch->runs->len == 0 || step->scheduler != SCHEDULER_SLURM)
        return NULL;
    struct run *last = &g_array_index(batch->runs, struct run, batch->runs->len - 1);
    if (last->job != step->job || last->task != step->task || last->state == STATE_STEPS_ONLY)
        return NULL;
    /* A spreadsheet may have sorted the rows. A time in the hour that repeats in autumn may be misread. */
    const int64_t slack = any_field((step->weak | last->weak) & TIME_FIELDS) ? HOUR : MINUTE;
    bool is_apart = run_has_started(step) && run_has_started(last) &&
                    (step->start + slack < last->start || step->start > run_span(last).until + slack);
    return is_apart ? NULL : last;
}

static char *id_of(const struct run *record)
{
    return g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s", record->job, record->task,
                           record->cluster ? record->cluster : "");
}

/* Returns the record that gathers a job's steps until its run is known, and adds one if there is none. */
static struct run *holder_for(batch_t *batch, const struct run *step)
{
    char *id = id_of(step);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(batch->holders, id));

    if (number == 0) {
        struct run holder;
        run_init(&holder);
        holder.job = step->job;
        holder.task = step->task;
        holder.id_form = step->id_form;
        holder.state = STATE_STEPS_ONLY;
        holder.scheduler = step->scheduler;
        holder.cluster = step->cluster ? g_string_chunk_insert(batch->texts, step->cluster) : NULL;
        holder.line = step->line;
        g_array_append_val(batch->runs, holder);
        number = batch->runs->len;
    }
    g_hash_table_insert(batch->holders, id, GSIZE_TO_POINTER(number));
    return &g_array_index(batch->runs, struct run, number - 1);
}

/* Begins another block of memory for steps, with room for at least so many. */
static void add_step_block(batch_t *batch, size_t count)
{
    batch->step_room = MAX(count, STEPS_IN_A_BLOCK);
    batch->next_step = g_new(struct run, batch->step_room);
    g_ptr_array_add(batch->owned_memory, batch->next_step);
}

/* Takes room for so many steps from the block. */
static struct run *take_step_room(batch_t *batch, size_t count)
{
    if (batch->step_room < count)
        add_step_block(batch, count);
    struct run *room = batch->next_step;
    batch->next_step += count;
    batch->step_room -= count;
    batch->size += count * sizeof *room;
    return room;
}

/*
 * Returns the place of one more step of the run. A run's array has room for the next power of two, and at
 * least two. The batch frees the outgrown ones too.
 */
static struct run *add_step(batch_t *batch, struct run *run)
{
    const size_t count = run->step_count;
    const bool is_full = count == 0 || (count >= 2 && (count & (count - 1)) == 0);
    /* Steps mostly follow their run, whose array can then grow where it is. */
    const bool can_grow = count > 0 && run->steps + count == batch->next_step && batch->step_room >= count;

    if (is_full && can_grow) {
        take_step_room(batch, count);
    } else if (is_full) {
        struct run *larger = take_step_room(batch, MAX(2 * count, 2));
        if (count > 0)
            memcpy(larger, run->steps, count * sizeof *larger);
        run->steps = larger;
    }
    return &run->steps[run->step_count++];
}

/* Jobs come in bursts, so most texts are those of the record before. */
static const char *keep_text(batch_t *batch, const char *text, const char **last)
{
    if (!*last || **last != *text || strcmp(*last, text) != 0) {
        const size_t length = strlen(text);
        *last = g_string_chunk_insert_len(batch->texts, text, (gssize)length);
        batch->size += length;
    }
    return *last;
}

static void keep_texts(batch_t *batch, const struct run *record, struct run *copy)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < RUN_TEXTS; i++)
        if (record->texts[i])
            copy->texts[i] = keep_text(batch, record->texts[i], &batch->last_texts[i]);
}

void batch_add(batch_t *batch, const struct run *record)
{
    if (record->step) {
        struct run *run = run_above(batch, record);
        struct run *step = add_step(batch, run ? run : holder_for(batch, record));
        *step = *record;
        keep_texts(batch, record, step);
        return;
    }
    /* The next attempt's steps get a holder of their own, so that no run has to go through all attempts'. */
    if (g_hash_table_size(batch->holders) > 0) {
        g_autofree char *id = id_of(record);
        g_hash_table_remove(batch->holders, id);
    }
    g_array_append_vals(batch->runs, record, 1);
    keep_texts(batch, record, &g_array_index(batch->runs, struct run, batch->runs->len - 1));
    batch->size += sizeof *record;
}

void batch_set_procs(batch_t *batch, proc_list_t *procs, const char *cluster, const char *host)
{
    batch->procs = procs;
    batch->cluster = g_string_chunk_insert(batch->texts, cluster);
    batch->host = g_string_chunk_insert(batch->texts, host);
}

void batch_add_note(batch_t *batch, const char *note)
{
    g_ptr_array_add(batch->notes, g_strdup(note));
}

bool batch_is_full(const batch_t *batch, const struct run *next)
{
    return batch->size >= batch->full_size && !(next->step && run_above(batch, next));
}

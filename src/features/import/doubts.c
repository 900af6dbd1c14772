#include "features/import/doubts.h"

#include "model/doubt.h"

#define MAX_SAID 20

struct doubt {
    int64_t id; /* first, so that a doubt is its own key */
    int64_t job, task, id_form;
    const char *words;
};

GHashTable *doubts_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

void doubts_add(GHashTable *doubts, int64_t id, const struct run *run, const char *words)
{
    struct doubt *doubt = g_new(struct doubt, 1);

    *doubt = (struct doubt){
        .id = id, .job = run->job, .task = run->task, .id_form = run->id_form, .words = words
    };
    g_hash_table_add(doubts, doubt);
}

void doubts_note(GHashTable *doubts, int64_t id, const struct run *run)
{
    const char *words = doubt_describe(run);

    if (words)
        doubts_add(doubts, id, run, words);
    else if (g_hash_table_size(doubts) > 0)
        g_hash_table_remove(doubts, &id);
}

static int compare_ids(const void *first, const void *second)
{
    const struct doubt *a = first, *b = second;

    return compare_integers(a->id, b->id);
}

static char *sentence_of(const struct doubt *doubt)
{
    GString *sentence = g_string_new(doubt->id_form == ID_NONE ? "the job on line " : "job ");
    struct run run;

    run_init(&run);
    run.job = doubt->job;
    run.task = doubt->task;
    run.id_form = doubt->id_form;
    run_append_id(sentence, &run);
    g_string_append_printf(sentence, " %s", doubt->words);
    return g_string_free(sentence, FALSE);
}

GPtrArray *doubts_take(GHashTable *doubts)
{
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GList) in_order = g_list_sort(g_hash_table_get_keys(doubts), compare_ids);
    const unsigned count = g_hash_table_size(doubts);

    for (const GList *each = in_order; each && sentences->len < MAX_SAID; each = each->next)
        g_ptr_array_add(sentences, sentence_of(each->data));
    if (count > MAX_SAID)
        g_ptr_array_add(sentences, g_strdup_printf("and %u more such jobs", count - MAX_SAID));
    g_hash_table_remove_all(doubts);
    return sentences;
}

#include "schedulers/slurm/sacct/forgery.h"

#include "base/text.h"

#include <string.h>

#define ROOM (MAX_RECORD_LINES + 2)
#define FEW_ROWS 10
#define MAX_FORGED_STEPS 8
#define LARGEST_KEPT_TEXT ((size_t)(64 * KIB))

struct entry {
    struct raw_row row;
    char job[32]; /* its id without the step, as it is written */
    bool is_step;
    bool is_stray;     /* a step with other rows between it and the last row of its job */
    bool is_with_job;  /* a job, or a step whose job came before it */
    size_t next_stray; /* the number of its job's next row, if that is a stray; else 0 */
};

/* Rows are numbered as they come, and kept in a ring. Those from `first` up to `end` wait. */
struct forgery_check {
    reading_t *reading;
    const struct sacct_layout *layout;
    const struct dialect *dialect;
    bool is_sorted; /* the rows have been seen to be out of sacct's order */
    struct entry entries[ROOM];
    size_t first, end, bytes;
    GHashTable *forged; /* the texts of the rows that were found forged */
};

static struct entry *entry_at(forgery_check_t *check, size_t number)
{
    return &check->entries[number % ROOM];
}

forgery_check_t *forgery_check_new(reading_t *reading, const struct sacct_layout *layout,
                                   const struct dialect *dialect)
{
    forgery_check_t *check = g_new0(forgery_check_t, 1);

    check->reading = reading;
    check->layout = layout;
    check->dialect = dialect;
    check->forged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < ROOM; i++)
        check->entries[i].row.text = g_string_new(NULL);
    return check;
}

void forgery_check_free(forgery_check_t *check)
{
    for (size_t i = 0; i < ROOM; i++)
        g_string_free(check->entries[i].row.text, TRUE);
    g_hash_table_unref(check->forged);
    g_free(check);
}

static void find_row_above(forgery_check_t *check, struct entry *step)
{
    for (size_t number = check->end; number-- > check->first;) {
        struct entry *above = entry_at(check, number);
        if (strcmp(above->job, step->job) != 0)
            continue;
        step->is_with_job = above->is_with_job;
        step->is_stray = number + 1 < check->end;
        above->next_stray = step->is_stray && above->is_with_job ? check->end : 0;
        return;
    }
}

void forgery_check_add(forgery_check_t *check, const struct raw_row *row, struct bytes id)
{
    struct entry *entry = entry_at(check, check->end);
    GString *text = entry->row.text;

    /* The ring must not hold on to the memory of huge lines. */
    if (text->allocated_len > LARGEST_KEPT_TEXT) {
        g_string_free(text, TRUE);
        text = g_string_new(NULL);
    }
    g_string_set_size(text, row->text->len);
    memcpy(text->str, row->text->str, text->len);
    entry->row = *row;
    entry->row.text = text;
    size_t length = 0;
    for (; length < id.length && id.data[length] != '.' && length + 1 < sizeof entry->job; length++)
        entry->job[length] = id.data[length];
    entry->job[length] = '\0';
    entry->is_step = length < id.length && id.data[length] == '.' && !memchr(id.data, '[', id.length);
    entry->is_with_job = !entry->is_step;
    entry->is_stray = false;
    entry->next_stray = 0;
    if (entry->is_step)
        find_row_above(check, entry);
    check->bytes += text->len;
    check->end++;
}

/*
 * Sorting parts steps from their jobs too. It then puts some above their jobs, mixes those of several jobs,
 * or moves one past many jobs and their steps.
 */
static bool has_other_strays(forgery_check_t *check, size_t top, size_t bottom)
{
    size_t steps_between = 0;

    for (size_t number = top + 1; number < bottom; number++) {
        const struct entry *entry = entry_at(check, number);
        if ((entry->is_stray && entry->is_with_job) || entry->next_stray)
            return true;
        if (entry->is_step)
            steps_between++;
    }
    for (size_t number = bottom; number < check->end; number++)
        if (!entry_at(check, number)->is_with_job)
            return true;
    return steps_between > MAX_FORGED_STEPS;
}

/* The ways in which a column's cells have moved from one row to the next. */
struct moves {
    bool rises_as_text, falls_as_text, rises_as_number, falls_as_number;
};

static void note_move(struct moves *moves, const char *above, const char *below)
{
    int as_text = strcmp(above, below);
    int as_number = text_compare_naturally(&above, &below);

    moves->rises_as_text |= as_text < 0;
    moves->falls_as_text |= as_text > 0;
    moves->rises_as_number |= as_number < 0;
    moves->falls_as_number |= as_number > 0;
}

static bool is_in_order(struct moves moves)
{
    return !(moves.rises_as_text && moves.falls_as_text) || !(moves.rises_as_number && moves.falls_as_number);
}

/* Returns true if all rows at hand are in the order of a column that also parts `top` from its stray step. */
static bool has_sorted_column(forgery_check_t *check, const struct entry *top)
{
    g_auto(pieces_t) above;
    g_auto(pieces_t) below;
    const size_t count = check->layout->count;
    struct moves moves[MAX_COLUMNS] = { 0 };

    pieces_init(&above);
    pieces_init(&below);
    for (size_t number = MAX(check->end, ROOM) - ROOM; number + 1 < check->end; number++) {
        pieces_cut(&above, entry_at(check, number)->row.text->str, check->dialect);
        pieces_cut(&below, entry_at(check, number + 1)->row.text->str, check->dialect);
        if (above.count != count || below.count != count)
            continue;
        for (size_t i = 0; i < count; i++)
            note_move(&moves[i], above.starts[i], below.starts[i]);
    }
    pieces_cut(&above, top->row.text->str, check->dialect);
    pieces_cut(&below, entry_at(check, top->next_stray)->row.text->str, check->dialect);
    if (above.count != count || below.count != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct sacct_column *column = check->layout->columns[i];
        /* A few rows are in the order of some column by chance, so only their times count. */
        bool counts = check->end >= FEW_ROWS || (column && column->type == CELL_TIME);
        if (is_in_order(moves[i]) && counts && !g_str_equal(below.starts[i], above.starts[i]))
            return true;
    }
    return false;
}

static void take_back_forged_rows(forgery_check_t *check, struct entry *top)
{
    for (; check->first < top->next_stray; check->first++) {
        const struct entry *forged = entry_at(check, check->first);
        check->bytes -= forged->row.text->len;
        check->reading->line = forged->row.line;
        reading_skip(
            check->reading,
            "forged: it stands between job %s and one of its steps, so it is read as more of the text "
            "on line %zu",
            top->job, top->row.line);
        g_string_append_c(top->row.text, '\n');
        g_string_append(top->row.text, forged->row.text->str);

        if (*forged->job)
            g_hash_table_add(check->forged, g_strdup(forged->row.text->str));
    }
}

const struct raw_row *forgery_check_next(forgery_check_t *check, bool is_at_end)
{
    size_t count = check->end - check->first;

    if (count == 0 || (!is_at_end && count <= MAX_RECORD_LINES && check->bytes < MAX_LINE_LENGTH))
        return NULL;
    struct entry *top = entry_at(check, check->first++);
    check->bytes -= top->row.text->len;
    /* A job that srun made gives its name to its step, below which the same rows then come again. */
    if (g_hash_table_size(check->forged) > 0 && g_hash_table_contains(check->forged, top->row.text->str))
        top->row.obstacle = "forged: it repeats a row that stood between a job and one of its steps";
    check->reading->line = top->row.line;
    if (!top->is_with_job)
        check->is_sorted = true;
    if (top->next_stray && !check->is_sorted)
        check->is_sorted =
            has_other_strays(check, check->first - 1, top->next_stray) || has_sorted_column(check, top);
    if (top->next_stray && check->is_sorted)
        reading_warn(check->reading, "the rows are not in sacct's order, so a row that a line break in a "
                                     "user's text has forged cannot be told from the others");
    else if (top->next_stray)
        take_back_forged_rows(check, top);
    check->reading->line = top->row.line;
    return &top->row;
}

#include "features/projects/attribute_import.h"

#include "features/projects/attribute_change.h"
#include "features/projects/sheet_columns.h"
#include "features/projects/spreadsheet.h"
#include "logs/csv.h"
#include "render/fields.h"
#include "store/projects.h"

#include <string.h>
#include <time.h>

/* Comes before every date. */
#define UNDATED (-1)

/* What one cell of a file says. */
struct statement {
    struct attribute attribute; /* its `since` is the row's, or UNDATED */
    const struct sheet_row *row;
    int depth; /* in the tree of projects */
};

static int depth_of(const change_log_t *log, const char *holder)
{
    const struct project *project = log->kind == OF_PROJECT ? projects_get(log->store, holder) : NULL;
    int depth = 0;

    for (; project; project = projects_parent(log->store, project))
        depth++;
    return depth;
}

static bool read_day(const change_log_t *log, const char *cell, int64_t *day, GError **error)
{
    struct date date;

    *day = UNDATED;
    if (!cell)
        return true;
    if (!csv_date(cell, &date, error))
        return false;
    *day = MAX(zone_instants(log->zone, date_to_days(date) * DAY).first, 0);
    return true;
}

static bool read_row(const change_log_t *log, const struct sheet_row *row, GArray *statements, GError **error)
{
    struct statement statement = { .attribute.holder = row->holder, .row = row };

    if (!row->holder || !params_has(row->changes, "attr"))
        return true;
    if (!read_day(log, params_get(row->changes, "since"), &statement.attribute.since, error))
        return false;
    statement.depth = depth_of(log, row->holder);
    for (const char *const *setting = params_get_all(row->changes, "attr"); *setting; setting++) {
        g_autoptr(GError) fault = NULL;
        if (attribute_read(log->store, log->kind, *setting, &statement.attribute, &fault)) {
            g_array_append_val(statements, statement);
        } else if (row->is_from_dump) {
            /* Nobody edits a dump, and its tree matters more. */
            table_add_note(log->table, "%s: %s, and was passed over", row->holder, fault->message);
        } else {
            return fail(error, ERROR_INPUT, "%s", fault->message);
        }
    }
    return true;
}

static bool is_same_attribute(const struct statement *a, const struct statement *b)
{
    return g_str_equal(a->attribute.holder, b->attribute.holder) &&
           g_str_equal(a->attribute.name, b->attribute.name);
}

/* Parents come before their children, which inherit from them, and each attribute's days are in order. */
static int compare_statements(const void *first, const void *second)
{
    const struct statement *a = first, *b = second;
    int order = a->depth - b->depth;

    if (order == 0)
        order = strcmp(a->attribute.holder, b->attribute.holder);
    if (order == 0)
        order = strcmp(a->attribute.name, b->attribute.name);
    if (order == 0)
        order = (a->attribute.since > b->attribute.since) - (a->attribute.since < b->attribute.since);
    return order != 0 ? order : (a->row > b->row) - (a->row < b->row);
}

static const char *or_none(const char *value)
{
    return value ? value : NO_LABEL;
}

/* The two are of one attribute and day. The dumps of two clusters may differ, and then the later one counts.
 */
static bool check_agreement(const struct statement *earlier, const struct statement *later, GError **error)
{
    const struct attribute *attribute = &later->attribute;

    if (earlier->row->is_from_dump || later->row->is_from_dump ||
        g_strcmp0(earlier->attribute.value, attribute->value) == 0)
        return true;
    g_set_error(
        error, COREHOUR_ERROR, ERROR_INPUT,
        "the %s of %s is \"%.60s\" here, but \"%.60s\" in %s; give one, or each with its own day in a "
        "column named since",
        attribute->name, attribute->holder, or_none(attribute->value), or_none(earlier->attribute.value),
        earlier->row == later->row ? "another column" : "an earlier row");
    return text_place_blame(later->row->place, error);
}

static struct attribute_values own_values(const change_log_t *log, const struct attribute *change,
                                          int64_t instant)
{
    return attributes_own(log->store, log->kind, change->holder, change->name, instant);
}

/* Returns the holder's own value at the instant, or NULL if it has none or that begins later. */
static const char *own_value(const change_log_t *log, const struct attribute *change, int64_t instant)
{
    struct attribute_values own = own_values(log, change, instant);

    return own.begun > 0 ? own.all[own.begun - 1].value : NULL;
}

static const struct project *parent_of(const change_log_t *log, const char *holder)
{
    const struct project *project = log->kind == OF_PROJECT ? projects_get(log->store, holder) : NULL;

    return project ? projects_parent(log->store, project) : NULL;
}

/* A project whose row only repeats what it inherits goes on inheriting, as after `project list --csv`. */
static bool repeats_parent(const change_log_t *log, const struct attribute *change, int64_t instant)
{
    const struct project *parent = parent_of(log, change->holder);

    return parent && change->value && !own_value(log, change, instant) &&
           g_strcmp0(attributes_of_project(log->store, parent->name, change->name, instant), change->value) ==
               0;
}

/* Stores that the holder began with no value of its own, so that its next one is no first and cannot reach
 * back. */
static void begin_without_value(const change_log_t *log, const struct attribute *change)
{
    if (own_values(log, change, 0).count == 0)
        attributes_save(log->store, log->kind,
                        &(struct attribute){ .holder = change->holder, .name = change->name });
}

/* The statements are applied in their order. */
struct applying {
    const change_log_t *log;
    int64_t day;       /* for rows that have none: that of --since, or today */
    bool is_day_given; /* it is that of --since */
    GHashTable
        *changing; /* "HOLDER\nNAME" of each attribute for which the file has a day that is yet to come */
};

static char *key_of(const char *holder, const char *name)
{
    return g_strconcat(holder, "\n", name, NULL);
}

/* A project must keep its own copy of such a value, or the same file would contradict the store later on. */
static bool is_changing_above(const struct applying *applying, const struct attribute *change)
{
    for (const struct project *above = parent_of(applying->log, change->holder); above;
         above = projects_parent(applying->log->store, above)) {
        g_autofree char *key = key_of(above->name, change->name);
        if (g_hash_table_contains(applying->changing, key))
            return true;
    }
    return false;
}

/*
 * `next_day` is that of the file's first dated row for the attribute, or LAST_TIME. Beside dated rows, one
 * with no day tells what held before them. Else a repeat would undo them, once their day came.
 */
static bool apply_undated(const struct applying *applying, const struct statement *statement,
                          int64_t next_day, GError **error)
{
    const change_log_t *log = applying->log;
    struct attribute change = statement->attribute;
    int64_t meant = MIN(applying->day, next_day - 1);
    bool is_first = own_values(log, &change, next_day - 1).begun == 0;
    bool is_before_dated_rows = next_day <= applying->day;

    if (repeats_parent(log, &change, meant) && !is_changing_above(applying, &change)) {
        begin_without_value(log, &change);
        return true;
    }
    if (g_strcmp0(own_value(log, &change, meant), change.value) == 0)
        return true;
    if (is_before_dated_rows && !is_first) {
        if (repeats_parent(log, &change, meant))
            return true;
        g_set_error(error, COREHOUR_ERROR, ERROR_INPUT,
                    "%s has had another %s before the days of its other rows; say in the column since when "
                    "\"%.60s\" began",
                    change.holder, change.name, or_none(change.value));
        return text_place_blame(statement->row->place, error);
    }
    change.since = is_first && (is_before_dated_rows || !applying->is_day_given) ? 0 : applying->day;
    attribute_put(log, &change);
    return true;
}

static void apply_dated(const struct applying *applying, const struct attribute *change)
{
    const change_log_t *log = applying->log;

    if (change->since > time(NULL))
        g_hash_table_add(applying->changing, key_of(change->holder, change->name));
    if (repeats_parent(log, change, change->since))
        begin_without_value(log, change);
    else
        attribute_put(log, change);
}

static bool apply_statements(const struct applying *applying, const GArray *statements, GError **error)
{
    for (size_t i = 0; i < statements->len; i++) {
        const struct statement *statement = &g_array_index(statements, struct statement, i);
        const struct attribute *change = &statement->attribute;
        bool has_next = i + 1 < statements->len && is_same_attribute(statement, statement + 1);
        int64_t next_day = has_next ? statement[1].attribute.since : LAST_TIME;
        if (next_day == change->since) {
            if (!check_agreement(statement, statement + 1, error))
                return false;
            continue;
        }
        if (has_next && !change->value && change->since == UNDATED)
            begin_without_value(applying->log, change);
        if (change->since != UNDATED)
            apply_dated(applying, change);
        else if (next_day > 0 && !apply_undated(applying, statement, next_day, error))
            return false;
    }
    return true;
}

/* A misspelt heading makes a new attribute, so each is pointed out. */
static void note_new_names(const change_log_t *log, const GPtrArray *before)
{
    g_autoptr(GPtrArray) names = attributes_names(log->store, log->kind);
    g_autoptr(GString) list = g_string_new(NULL);

    for (size_t i = 0; i < names->len; i++)
        if (!g_ptr_array_find_with_equal_func((GPtrArray *)before, names->pdata[i], g_str_equal, NULL))
            g_string_append_printf(list, "%s%s.%s", list->len > 0 ? ", " : "", holder_noun(log->kind),
                                   (const char *)names->pdata[i]);
    if (list->len > 0)
        table_add_note(log->table, "new attributes: %s", list->str);
}

bool attributes_import(const change_log_t *log, const GArray *rows, const params_t *params, GError **error)
{
    g_autoptr(GArray) statements = g_array_new(FALSE, FALSE, sizeof(struct statement));
    g_autoptr(GPtrArray) names = attributes_names(log->store, log->kind);
    g_autoptr(GHashTable) changing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct applying applying = { log, attribute_day(log, params), params_has(params, "since"),
                                       changing };

    for (size_t i = 0; i < rows->len; i++) {
        const struct sheet_row *row = &g_array_index(rows, struct sheet_row, i);
        if (!read_row(log, row, statements, error))
            return text_place_blame(row->place, error);
    }
    g_array_sort(statements, compare_statements);
    if (!apply_statements(&applying, statements, error) ||
        !attributes_check_count(log->store, log->kind, error))
        return false;
    note_new_names(log, names);
    return true;
}

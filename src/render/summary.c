#include "render/summary.h"

#include "base/text.h"
#include "render/fields.h"

static int64_t find_dimension(const struct summary_source *source, const void *data, const char *name)
{
    for (size_t i = 0; source->dimension(i, data); i++)
        if (g_ascii_strcasecmp(source->dimension(i, data)->name, name) == 0)
            return (int64_t)i;
    return UNKNOWN;
}

static int64_t find_measure(const struct summary_source *source, const char *name)
{
    for (size_t i = 0; source->measure(i); i++)
        if (g_ascii_strcasecmp(source->measure(i)->name, name) == 0)
            return (int64_t)i;
    return UNKNOWN;
}

bool summary_source_has(const struct summary_source *source, const char *name)
{
    return is_known(find_dimension(source, NULL, name)) || is_known(find_measure(source, name));
}

static bool has_field(const GArray *fields, struct summary_field field)
{
    for (size_t i = 0; i < fields->len; i++)
        if (summary_field_at(fields, i).kind == field.kind &&
            summary_field_at(fields, i).index == field.index)
            return true;
    return false;
}

static void add_field(GArray *fields, struct summary_field field)
{
    if (!has_field(fields, field))
        g_array_append_val(fields, field);
}

static struct column column_of(const summary_t *summary, struct summary_field field)
{
    if (field.kind == FIELD_MEASURE)
        return *summary->source->measure(field.index);
    if (field.kind == FIELD_DIMENSION)
        return *summary->source->dimension(field.index, summary->data);
    return (struct column){ .name = period_names[summary->unit], .type = COLUMN_TEXT };
}

static bool find_key(const summary_t *summary, const char *name, struct summary_field *key)
{
    for (size_t i = 0; i < summary->keys->len; i++) {
        *key = summary_field_at(summary->keys, i);
        if (g_ascii_strcasecmp(column_of(summary, *key).name, name) == 0)
            return true;
    }
    return false;
}

bool summary_is_by(const summary_t *summary, const char *dimension)
{
    struct summary_field key;

    return find_key(summary, dimension, &key);
}

struct summary_field summary_measure(const summary_t *summary, const char *name)
{
    int64_t index = find_measure(summary->source, name);

    g_assert(is_known(index));
    return (struct summary_field){ .kind = FIELD_MEASURE, .index = (size_t)index };
}

void summary_add_measure(summary_t *summary, const char *name)
{
    add_field(summary->fields, summary_measure(summary, name));
}

static bool find_field(const summary_t *summary, const char *name, struct summary_field *field,
                       GError **error)
{
    if (is_known(find_measure(summary->source, name))) {
        *field = summary_measure(summary, name);
        return true;
    }
    if (find_key(summary, name, field))
        return true;
    if (is_known(find_dimension(summary->source, summary->data, name)) ||
        period_unit_named(name) != PERIOD_NONE)
        return fail(error, ERROR_USAGE, "%s is a field only if it is in --by", name);
    return fields_fail_unknown(name, error);
}

static bool read_keys(summary_t *summary, const char *by, GError **error)
{
    g_auto(GStrv) names = fields_split(by);

    for (char **name = names; *name; name++) {
        int64_t dimension = find_dimension(summary->source, summary->data, *name);
        if (is_known(dimension)) {
            add_field(summary->keys,
                      (struct summary_field){ .kind = FIELD_DIMENSION, .index = (size_t)dimension });
            continue;
        }
        enum period_unit unit = period_unit_named(*name);
        if (unit == PERIOD_NONE)
            return fail(error, ERROR_USAGE, "--by cannot take \"%s\"; it takes %s", *name,
                        summary->source->by_help);
        if (summary->unit != PERIOD_NONE && summary->unit != unit)
            return fail(error, ERROR_USAGE,
                        "--by takes only one of day, week, month, quarter, year and fiscal_year");
        summary->unit = unit;
        add_field(summary->keys, (struct summary_field){ .kind = FIELD_PERIOD });
    }
    return true;
}

static bool read_fields(summary_t *summary, const char *list, GError **error)
{
    g_auto(GStrv) names = fields_split(list);

    for (char **name = names; *name; name++) {
        struct summary_field field = { 0 };
        if (!find_field(summary, *name, &field, error))
            return false;
        add_field(summary->fields, field);
    }
    summary->has_chosen_fields = summary->fields->len > 0;
    return true;
}

static bool read_sort(summary_t *summary, const params_t *params, GError **error)
{
    const char *name = params_get(params, "sort");

    summary->has_chosen_sort = name != NULL;
    summary->is_reversed = params_has(params, "reverse");
    if (name)
        return find_field(summary, name, &summary->sort, error);

    /* Periods alone read best in order of time, unless only the top ones are wanted. */
    if (summary->unit != PERIOD_NONE && summary->keys->len == 1 && !params_has(params, "top"))
        summary->sort = (struct summary_field){ .kind = FIELD_PERIOD };
    else
        summary->sort = summary_measure(summary, summary->source->default_sort);
    return true;
}

bool summary_read_top(const params_t *params, int64_t *top, GError **error)
{
    *top = params_number(params, "top", INT64_MAX);
    if (*top == 0)
        return fail(error, ERROR_USAGE, "--top takes a number from 1 up, not \"%s\"",
                    params_get(params, "top"));
    return true;
}

summary_t *summary_new(const struct summary_source *source, const void *data, const params_t *params,
                       GError **error)
{
    g_autoptr(summary_t) summary = g_new(summary_t, 1);

    *summary = (summary_t){
        .source = source,
        .data = data,
        .keys = g_array_new(FALSE, FALSE, sizeof(struct summary_field)),
        .unit = PERIOD_NONE,
        .fields = g_array_new(FALSE, FALSE, sizeof(struct summary_field)),
        .is_for_people = params_has(params, "for-people"),
    };
    if (!read_keys(summary, params_get(params, "by"), error) ||
        !read_fields(summary, params_get(params, "fields"), error) ||
        !summary_read_top(params, &summary->top, error) || !read_sort(summary, params, error))
        return NULL;
    return g_steal_pointer(&summary);
}

void summary_free(summary_t *summary)
{
    if (!summary)
        return;
    g_array_unref(summary->keys);
    g_array_unref(summary->fields);
    g_free(summary);
}

/* A group, with what it is sorted by. */
struct ranked_group {
    const void *group;
    int64_t since;       /* the start of its period */
    struct value figure; /* if --sort names a measure */
    const char *path;    /* in a tree: the labels from the top down to its own */
};

/* One call of summary_fill(). */
/* Fewer groups than this are sorted all at once. */
#define FEWEST_TO_CUT 256

struct ranking {
    const summary_t *summary;
    const struct summary_groups *sums;
    bool is_within_periods; /* each period has its own ranks, and its own top rows */
    GStringChunk *texts;    /* the paths and indented labels of a tree */
};

static bool is_tree_field(const struct ranking *ranking, struct summary_field field)
{
    return ranking->sums->parent && field.kind == FIELD_DIMENSION &&
           field.index == ranking->sums->tree_dimension;
}

static const char *label_of(const struct ranking *ranking, const void *group, size_t dimension)
{
    return ranking->summary->source->label(group, dimension, ranking->summary->data);
}

static const char *parent_of(const struct ranking *ranking, const char *label)
{
    return ranking->sums->parent(label, ranking->summary->data);
}

/* The separator is less than any character of a name, so sorting by path puts each label under its parent. */
static const char *path_of(const struct ranking *ranking, const char *label)
{
    if (!label)
        return NULL;
    g_autoptr(GString) path = g_string_new(label);
    for (const char *above = parent_of(ranking, label); above; above = parent_of(ranking, above)) {
        g_string_prepend_c(path, '\1');
        g_string_prepend(path, above);
    }
    return g_string_chunk_insert_const(ranking->texts, path->str);
}

static const char *indented(const struct ranking *ranking, const char *label)
{
    g_autoptr(GString) text = g_string_new(label);

    for (const char *above = parent_of(ranking, label); above; above = parent_of(ranking, above))
        g_string_prepend(text, "  ");
    return g_string_chunk_insert_const(ranking->texts, text->str);
}

static int compare_labels(const summary_t *summary, size_t dimension, const char *a, const char *b)
{
    int order = 0;

    if (a && b && summary->source->compare_labels)
        order = summary->source->compare_labels(dimension, a, b, summary->data);
    return order ? order : text_compare_naturally(&a, &b);
}

/* Orders names and periods upwards and figures downwards. What is unknown comes last in either direction. */
static int compare_by(const struct ranking *ranking, struct summary_field field, bool is_reversed,
                      const struct ranked_group *a, const struct ranked_group *b)
{
    bool are_both_known = true;
    int order;

    if (field.kind == FIELD_PERIOD) {
        order = compare_integers(a->since, b->since);
    } else if (field.kind == FIELD_MEASURE) {
        order = value_compare(b->figure, a->figure);
        are_both_known = a->figure.kind != VALUE_UNKNOWN && b->figure.kind != VALUE_UNKNOWN;
    } else {
        bool is_tree = is_tree_field(ranking, field);
        const char *label_a = is_tree ? a->path : label_of(ranking, a->group, field.index);
        const char *label_b = is_tree ? b->path : label_of(ranking, b->group, field.index);
        order = label_a == label_b ? 0 : compare_labels(ranking->summary, field.index, label_a, label_b);
        are_both_known = label_a && label_b;
    }
    return is_reversed && are_both_known ? -order : order;
}

static int compare_keys(const void *a, const void *b, void *data)
{
    const struct ranking *ranking = data;
    const GArray *keys = ranking->summary->keys;
    int order = 0;

    for (size_t i = 0; order == 0 && i < keys->len; i++)
        order = compare_by(ranking, summary_field_at(keys, i), false, a, b);
    return order;
}

static int compare_ranks(const void *first, const void *second, void *data)
{
    const struct ranking *ranking = data;
    const struct ranked_group *a = first, *b = second;

    if (ranking->is_within_periods && a->since != b->since)
        return compare_integers(a->since, b->since);
    int order = compare_by(ranking, ranking->summary->sort, ranking->summary->is_reversed, a, b);
    return order ? order : compare_keys(a, b, data);
}

/* Sorts the groups by rank, removes those below --top, and adds their sums to the group of others. */
static void keep_top(struct ranking *ranking, GArray *ranked)
{
    int64_t rank = 0, period = UNKNOWN;
    guint kept = 0;

    g_array_sort_with_data(ranked, compare_ranks, ranking);
    for (size_t i = 0; i < ranked->len; i++) {
        struct ranked_group each = g_array_index(ranked, struct ranked_group, i);
        if (ranking->is_within_periods && each.since != period) {
            period = each.since;
            rank = 0;
        }
        rank++;
        if (rank <= ranking->summary->top)
            g_array_index(ranked, struct ranked_group, kept++) = each;
        else
            ranking->summary->source->add(ranking->sums->others, each.group);
    }
    g_array_set_size(ranked, kept);
}

/*
 * Returns the groups within --top in order of rank, as an array of struct ranked_group. Sorting a whole
 * year's job names for the first twenty would be slow, so the rest are dropped as it goes.
 */
static GArray *rank_groups(struct ranking *ranking)
{
    const summary_t *summary = ranking->summary;
    const struct summary_groups *sums = ranking->sums;
    GArray *ranked = g_array_new(FALSE, FALSE, sizeof(struct ranked_group));
    struct ranked_group last_kept = { 0 };

    for (size_t i = 0; i < sums->groups->len; i++) {
        struct ranked_group each = { .group = sums->groups->pdata[i] };
        if (summary->unit != PERIOD_NONE)
            each.since = summary->source->period(each.group, summary->data)->since;
        if (summary->sort.kind == FIELD_MEASURE)
            each.figure = summary->source->value(each.group, summary->sort.index, summary->data);
        if (sums->parent)
            each.path = path_of(ranking, label_of(ranking, each.group, sums->tree_dimension));
        if (last_kept.group && compare_ranks(&each, &last_kept, ranking) > 0)
            summary->source->add(sums->others, each.group);
        else
            g_array_append_val(ranked, each);
        if (!ranking->is_within_periods && ranked->len >= FEWEST_TO_CUT && ranked->len / 2 >= summary->top) {
            keep_top(ranking, ranked);
            last_kept = g_array_index(ranked, struct ranked_group, ranked->len - 1);
        }
    }
    keep_top(ranking, ranked);
    return ranked;
}

static struct value cell_of(const struct ranking *ranking, struct summary_field field, const void *group)
{
    const summary_t *summary = ranking->summary;

    if (field.kind == FIELD_MEASURE)
        return summary->source->value(group, field.index, summary->data);
    if (field.kind == FIELD_PERIOD)
        return value_text(summary->source->period(group, summary->data)->label);

    const char *label = label_of(ranking, group, field.index);
    if (!summary->is_for_people)
        return value_text(label);
    if (!label)
        return value_text(NO_LABEL);
    return value_text(is_tree_field(ranking, field) ? indented(ranking, label) : label);
}

static void add_row(const struct ranking *ranking, const void *group, table_t *result)
{
    const GArray *fields = ranking->summary->fields;
    g_autofree struct value *row = g_new(struct value, fields->len);

    for (size_t i = 0; i < fields->len; i++)
        row[i] = cell_of(ranking, summary_field_at(fields, i), group);
    table_add_row(result, row);
}

/* The title stands in the first column of names, and the other such columns are blank. */
static void add_footer(const struct ranking *ranking, const void *group, const char *title, table_t *result)
{
    const GArray *fields = ranking->summary->fields;
    g_autofree struct value *row = g_new(struct value, fields->len);

    for (size_t i = 0; i < fields->len; i++) {
        if (summary_field_at(fields, i).kind == FIELD_MEASURE) {
            row[i] = cell_of(ranking, summary_field_at(fields, i), group);
        } else {
            row[i] = value_text(title);
            title = NULL;
        }
    }
    table_add_footer(result, row);
}

/* Programs that choose their fields get just those. People always get a key, to tell the rows apart. */
static void complete_fields(summary_t *summary)
{
    bool shows_key = false;

    for (size_t i = 0; i < summary->keys->len; i++)
        if (has_field(summary->fields, summary_field_at(summary->keys, i)))
            shows_key = true;
    if (!summary->has_chosen_fields && summary->has_chosen_sort && summary->sort.kind == FIELD_MEASURE)
        add_field(summary->fields, summary->sort);
    if (!summary->has_chosen_fields || (summary->is_for_people && !shows_key))
        g_array_prepend_vals(summary->fields, summary->keys->data, summary->keys->len);
}

/* A bar for one figure beside ranks by another would look out of order. */
static void move_bar(const summary_t *summary, table_t *result)
{
    if (!summary->has_chosen_sort || summary->sort.kind != FIELD_MEASURE ||
        !has_field(summary->fields, summary->sort))
        return;
    for (size_t i = 0; i < result->columns->len; i++)
        if (table_column(result, i)->type == COLUMN_PERCENT)
            result->bar = column_of(summary, summary->sort).name;
}

void summary_fill(summary_t *summary, const struct summary_groups *sums, table_t *result)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(KIB);
    struct ranking ranking = {
        .summary = summary,
        .sums = sums,
        .is_within_periods = summary->unit != PERIOD_NONE && summary->keys->len > 1,
        .texts = texts,
    };

    complete_fields(summary);
    for (size_t i = 0; i < summary->fields->len; i++)
        table_add_column(result, column_of(summary, summary_field_at(summary->fields, i)));
    if (summary->keys->len == 0) {
        add_row(&ranking, sums->total, result);
        return;
    }

    move_bar(summary, result);
    g_autoptr(GArray) shown = rank_groups(&ranking);

    /* Unless --sort says otherwise, a tree keeps its shape, and --by user,month shows each user's months. */
    bool starts_with_period = summary_field_at(summary->keys, 0).kind == FIELD_PERIOD;
    if (!summary->has_chosen_sort && (sums->parent || (ranking.is_within_periods && !starts_with_period)))
        g_array_sort_with_data(shown, compare_keys, &ranking);
    result->has_sections = ranking.is_within_periods && (starts_with_period || !summary->has_chosen_sort);

    for (size_t i = 0; i < shown->len; i++)
        add_row(&ranking, g_array_index(shown, struct ranked_group, i).group, result);
    if (shown->len < sums->groups->len && !sums->parent)
        add_footer(&ranking, sums->others, "others", result);
    if (shown->len > 0)
        add_footer(&ranking, sums->total, "total", result);
}

static void describe(table_t *description, const char *name, const char *meaning)
{
    table_add_row(description, (const struct value[]){ value_text(name), value_text(meaning) });
}

void summary_describe_fields(const struct summary_source *source, table_t *description)
{
    for (size_t i = 0; source->dimension(i, NULL); i++)
        describe(description, source->dimension(i, NULL)->name, source->dimension(i, NULL)->help);
    for (const char *const *name = period_names; *name; name++)
        describe(description, *name, "the period, in the zone of --tz");
    for (size_t i = 0; source->measure(i); i++)
        describe(description, source->measure(i)->name, source->measure(i)->help);
}

#include "render/fields.h"

#include <string.h>

char **fields_split(const char *list)
{
    g_auto(GStrv) words = g_strsplit_set(list ? list : "", ", \t\r\n", -1);
    GPtrArray *names = g_ptr_array_new();

    for (char **word = words; *word; word++) {
        size_t length = strcspn(*word, "%");
        if (length > 0)
            g_ptr_array_add(names, g_strndup(*word, length));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

bool fields_include(const char *list, const char *name)
{
    g_auto(GStrv) names = fields_split(list);

    for (char **each = names; *each; each++)
        if (g_ascii_strcasecmp(*each, name) == 0)
            return true;
    return false;
}

bool fields_fail_unknown(const char *name, GError **error)
{
    return fail(error, ERROR_USAGE, "there is no field \"%s\"; --help-fields lists them", name);
}

int64_t fields_find(const table_t *table, const char *name)
{
    for (size_t i = 0; i < table->columns->len; i++)
        if (g_ascii_strcasecmp(table_column(table, i)->name, name) == 0)
            return (int64_t)i;
    return UNKNOWN;
}

void fields_add_once(GArray *indexes, size_t index)
{
    for (size_t i = 0; i < indexes->len; i++)
        if (g_array_index(indexes, size_t, i) == index)
            return;
    g_array_append_val(indexes, index);
}

static bool is_blank_column(const table_t *table, size_t column)
{
    for (size_t row = 0; row < table_rows(table); row++)
        if (table_row(table, row)[column].kind != VALUE_UNKNOWN)
            return false;
    return table_rows(table) > 0;
}

static bool fail_listing_fields(const table_t *table, const char *name, GError **error)
{
    g_autoptr(GString) all = g_string_new(NULL);

    for (size_t i = 0; i < table->columns->len; i++)
        g_string_append_printf(all, " %s", table_column(table, i)->name);
    return fail(error, ERROR_USAGE, "there is no field \"%s\"; the fields are%s", name, all->str);
}

bool fields_pick(const table_t *whole, const char *list, bool for_people, table_t *shown, GError **error)
{
    g_auto(GStrv) names = fields_split(list);
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(size_t));

    for (char **name = names; *name; name++) {
        int64_t column = fields_find(whole, *name);
        if (!is_known(column))
            return fail_listing_fields(whole, *name, error);
        fields_add_once(chosen, (size_t)column);
    }
    if (chosen->len == 0) {
        for (size_t column = 0; column < whole->columns->len; column++)
            if (!for_people || !is_blank_column(whole, column))
                g_array_append_val(chosen, column);
    }

    g_autofree struct value *cells = g_new(struct value, chosen->len);
    for (size_t i = 0; i < chosen->len; i++)
        table_add_column(shown, *table_column(whole, g_array_index(chosen, size_t, i)));
    for (size_t row = 0; row < table_rows(whole); row++) {
        for (size_t i = 0; i < chosen->len; i++)
            cells[i] = table_row(whole, row)[g_array_index(chosen, size_t, i)];
        table_add_row(shown, cells);
    }
    table_add_notes(shown, whole->notes);
    return true;
}

#include "render/wire_table.h"

#include "logs/json.h"

#include <stdlib.h>
#include <string.h>

static const int statuses[] = {
    [ERROR_FAILED] = 500, [ERROR_USAGE] = 400,     [ERROR_REFUSED] = 409,
    [ERROR_INPUT] = 422,  [ERROR_FORBIDDEN] = 403,
};

int wire_status_of(const GError *error)
{
    return statuses[error->domain == COREHOUR_ERROR ? error->code : ERROR_FAILED];
}

enum error_code wire_code_of(int status)
{
    if (status == 401)
        return ERROR_FORBIDDEN;
    for (size_t code = 0; code < G_N_ELEMENTS(statuses); code++)
        if (statuses[code] == status)
            return code;
    return ERROR_FAILED;
}

static json_t *valid_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return json_string(valid);
}

static json_t *values_to_json(const struct value *values, size_t count)
{
    json_t *array = json_array();

    for (const struct value *value = values; count-- > 0; value++)
        json_array_append_new(array, value->kind == VALUE_TEXT      ? valid_text(value->text)
                                     : value->kind == VALUE_INTEGER ? json_integer(value->integer)
                                     : value->kind == VALUE_REAL    ? json_real(value->real)
                                                                    : json_null());
    return array;
}

static void append_line(GString *out, json_t *value)
{
    char *line = json_dumps(value, JSON_COMPACT);

    g_string_append_c(g_string_append(out, line), '\n');
    free(line);
    json_decref(value);
}

void wire_append_head(GString *out, const table_t *table)
{
    json_t *columns = json_array(), *notes = json_array();

    for (size_t i = 0; i < table->columns->len; i++)
        json_array_append_new(columns, json_pack("[oi]", valid_text(table_column(table, i)->name),
                                                 table_column(table, i)->type));
    for (size_t i = 0; i < table->notes->len; i++)
        json_array_append_new(notes, valid_text(table->notes->pdata[i]));
    append_line(out, json_pack("{so so so sb}", "columns", columns, "notes", notes, "footer",
                               values_to_json((struct value *)table->footer->data, table->footer->len),
                               "has_sections", table->has_sections));
}

void wire_append_rows(GString *out, const table_t *table)
{
    for (size_t row = 0; row < table_rows(table); row++)
        append_line(out, values_to_json(table_row(table, row), table->columns->len));
}

/* The array holds whole rows, one after another. */
static bool add_rows(table_t *table, const json_t *array,
                     void (*add)(table_t *table, const struct value *row))
{
    size_t width = table->columns->len;
    g_autofree struct value *row = g_new(struct value, width);

    if (!json_is_array(array) || width == 0 || json_array_size(array) % width != 0)
        return false;
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *cell = json_array_get(array, i);
        row[i % width] = json_is_integer(cell) ? value_integer(json_integer_value(cell))
                         : json_is_real(cell)  ? value_real(json_real_value(cell))
                                               : value_text(json_string_value(cell));
        if ((i + 1) % width == 0)
            add(table, row);
    }
    return true;
}

bool wire_read_table(char *text, table_t *table, GError **error)
{
    g_autoptr(json_t) head = json_loads(strsep(&text, "\n"), 0, NULL);
    const json_t *columns = json_at(head, "columns"), *notes = json_at(head, "notes");
    bool is_sound = columns != NULL;

    for (size_t i = 0; is_sound && i < json_array_size(columns); i++) {
        const char *name;
        int type;
        is_sound = json_unpack(json_array_get(columns, i), "[si]", &name, &type) == 0;
        if (is_sound)
            table_add_column(table, (struct column){ name, type });
    }
    table->has_sections = json_is_true(json_at(head, "has_sections"));
    while (is_sound && text && *text) {
        g_autoptr(json_t) row = json_loads(strsep(&text, "\n"), 0, NULL);
        is_sound = add_rows(table, row, table_add_row);
    }
    for (size_t i = 0; i < json_array_size(notes); i++)
        table_add_note(table, "%s", json_string_value(json_array_get(notes, i)));
    return (is_sound && add_rows(table, json_at(head, "footer"), table_add_footer)) ||
           fail(error, ERROR_FAILED, "the server's answer cannot be read");
}

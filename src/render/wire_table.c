#include "render/wire_table.h"

#include "render/encode.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static const int statuses[] = {
    [ERROR_FAILED] = 500,    [ERROR_USAGE] = 400,     [ERROR_REFUSED] = 409,  [ERROR_INPUT] = 422,
    [ERROR_FORBIDDEN] = 403, [ERROR_NOT_FOUND] = 422, [ERROR_CONFLICT] = 422,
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

static json_t *value_to_json(struct value value)
{
    switch (value.kind) {
    case VALUE_TEXT:
        return valid_text(value.text);
    case VALUE_INTEGER:
        return json_integer(value.integer);
    case VALUE_REAL:
        return json_real(value.real);
    default:
        return json_null();
    }
}

static json_t *values_to_json(const struct value *values, size_t count)
{
    json_t *array = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, value_to_json(values[i]));
    return array;
}

/* Takes over `value`. */
static void append_line(GString *out, json_t *value)
{
    char *line = json_dumps(value, JSON_COMPACT);

    g_string_append(out, line);
    g_string_append_c(out, '\n');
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
    json_t *head = json_pack("{so so so sb}", "columns", columns, "notes", notes, "footer",
                             values_to_json((struct value *)table->footer->data, table->footer->len),
                             "has_sections", table->has_sections);
    if (table->bar)
        json_object_set_new(head, "bar", json_string(table->bar));
    append_line(out, head);
}

/* It is read back as the very same number, and never as an integer. */
static void append_real(GString *out, double real)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    g_string_append(out, g_ascii_dtostr(digits, sizeof digits, real));
    if (!strpbrk(digits, ".e"))
        g_string_append(out, ".0");
}

/* Jansson would take several times as long as the store does to find the rows. */
void wire_append_row(GString *out, const table_t *table, const struct value *row)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < table->columns->len; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        if (row[i].kind == VALUE_TEXT)
            encode_json_text(out, row[i].text);
        else if (row[i].kind == VALUE_INTEGER)
            append_integer(out, row[i].integer, 1);
        else if (row[i].kind == VALUE_REAL && isfinite(row[i].real))
            append_real(out, row[i].real);
        else
            g_string_append(out, "null");
    }
    g_string_append(out, "]\n");
}

static struct value value_from_json(const json_t *cell)
{
    if (json_is_integer(cell))
        return value_integer(json_integer_value(cell));
    if (json_is_real(cell))
        return value_real(json_real_value(cell));
    return value_text(json_string_value(cell));
}

/* Adds the rows that the array holds, one after another. Returns false unless they are whole. */
static bool add_rows(table_t *table, const json_t *array,
                     void (*add)(table_t *table, const struct value *row))
{
    size_t width = table->columns->len;
    g_autofree struct value *row = g_new(struct value, width);

    if (!json_is_array(array) || width == 0 || json_array_size(array) % width != 0)
        return false;
    for (size_t i = 0; i < json_array_size(array); i++) {
        row[i % width] = value_from_json(json_array_get(array, i));
        if ((i + 1) % width == 0)
            add(table, row);
    }
    return true;
}

/* Returns the next line's value, or NULL if it is not whole. It sets `is_at_end` if there is no further line.
 */
static json_t *read_line(FILE *stream, bool *is_at_end)
{
    g_autofree char *line = NULL;
    size_t room = 0;
    ssize_t length = getline(&line, &room, stream);

    *is_at_end = length < 0 && !ferror(stream);
    return length > 0 ? json_loadb(line, (size_t)length, 0, NULL) : NULL;
}

static bool read_table(FILE *stream, table_t *table)
{
    bool is_at_end;
    g_autoptr(json_t) head = read_line(stream, &is_at_end);
    const json_t *columns = json_object_get(head, "columns"), *notes = json_object_get(head, "notes");

    if (!json_is_array(columns))
        return false;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *name;
        int type;
        if (json_unpack(json_array_get(columns, i), "[si]", &name, &type) != 0)
            return false;
        table_add_column(table, (struct column){ .name = name, .type = type });
    }
    table->has_sections = json_is_true(json_object_get(head, "has_sections"));
    const char *bar = json_string_value(json_object_get(head, "bar"));
    table->bar = bar ? g_intern_string(bar) : NULL;
    while (!is_at_end) {
        g_autoptr(json_t) row = read_line(stream, &is_at_end);
        if (!is_at_end && !add_rows(table, row, table_add_row))
            return false;
    }
    for (size_t i = 0; i < json_array_size(notes); i++)
        table_add_note(table, "%s", json_string_value(json_array_get(notes, i)));
    return add_rows(table, json_object_get(head, "footer"), table_add_footer);
}

bool wire_read_stream(FILE *stream, table_t *table, GError **error)
{
    if (!stream || !read_table(stream, table))
        return fail(error, ERROR_FAILED, "the server's answer cannot be read");
    return true;
}

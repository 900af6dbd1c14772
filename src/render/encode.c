#include "render/encode.h"

#include "base/money.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void drop_trailing_zeros(GString *out)
{
    while (out->str[out->len - 1] == '0')
        g_string_truncate(out, out->len - 1);
    if (out->str[out->len - 1] == '.')
        g_string_truncate(out, out->len - 1);
}

/* Appends a number for programs. It never has an exponent, which shell tools misread. */
static void append_raw_number(GString *out, enum column_type type, struct value value)
{
    if (value.kind == VALUE_REAL) {
        g_string_append_printf(out, "%.*f", fabs(value.real) < 1e6 ? 9 : 6, value.real);
        drop_trailing_zeros(out);
    } else if (type == COLUMN_CREDITS) {
        append_exact_amount(out, value.integer);
    } else if (type == COLUMN_MONEY) {
        append_money(out, value.integer, false);
    } else if (type == COLUMN_THOUSANDTHS || type == COLUMN_DURATION) {
        if (value.integer < 0)
            g_string_append_c(out, '-');
        append_integer(out, ABS(value.integer / 1000), 1);
        g_string_append_c(out, '.');
        append_integer(out, ABS(value.integer % 1000), 3);
        drop_trailing_zeros(out);
    } else {
        append_integer(out, value.integer, 1);
    }
}

void encode_for_people(GString *out, enum column_type type, struct value value, int decimals,
                       const zone_t *zone)
{
    if (value.kind == VALUE_UNKNOWN)
        return;
    if (value.kind == VALUE_TEXT) {
        text_append_printable(out, value.text, NULL);
        return;
    }
    switch (type) {
    case COLUMN_TIME:
        zone_append_time(zone, out, value.integer, false);
        break;
    case COLUMN_COUNT:
        append_grouped(out, (double)value.integer, 0);
        break;
    case COLUMN_THOUSANDTHS:
        append_grouped(out, (double)value.integer / 1000, 0);
        break;
    case COLUMN_REAL:
        append_grouped(out, value.real, decimals);
        break;
    case COLUMN_RATIO:
        append_rounded(out, value.real * 100, 0);
        g_string_append_c(out, '%');
        break;
    case COLUMN_PERCENT:
        g_string_append_printf(out, "%.1f%%", value.real);
        break;
    case COLUMN_CREDITS:
        append_amount(out, value.integer);
        break;
    case COLUMN_MONEY:
        append_money(out, value.integer, true);
        break;
    case COLUMN_BYTES:
        append_size(out, value.integer);
        break;
    case COLUMN_DURATION:
        append_duration(out, value.integer);
        break;
    default:
        append_raw_number(out, type, value);
    }
}

void encode_sacct_row(GString *out, const table_t *table, const struct value *row, const zone_t *zone)
{
    for (size_t i = 0; i < table->columns->len; i++) {
        const struct column *column = table_column(table, i);
        struct value value = row ? row[i] : value_text(column->name);
        if (i > 0)
            g_string_append_c(out, '|');
        if (value.kind == VALUE_UNKNOWN)
            continue;
        if (value.kind == VALUE_TEXT)
            text_append_printable(out, value.text, "|");
        else if (column->type == COLUMN_TIME || column->type == COLUMN_DURATION)
            encode_for_people(out, column->type, value, 0, zone);
        else if (column->type == COLUMN_BYTES)
            g_string_append_printf(out, "%" PRId64 "K", value.integer / KIB);
        else
            append_raw_number(out, column->type, value);
    }
}

static void append_csv_text(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    bool quoted = strpbrk(valid, ",;\"\r\n\t") != NULL;

    g_string_append(out, quoted ? "\"" : "");
    /* A spreadsheet would run such a cell as a formula. */
    if (*valid && strchr("=+-@\t\r", *valid))
        g_string_append_c(out, '\'');
    for (const char *next = valid; *next; next++) {
        if (*next == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *next);
    }
    g_string_append(out, quoted ? "\"" : "");
}

void encode_csv_row(GString *out, const table_t *table, const struct value *row, const zone_t *zone)
{
    for (size_t i = 0; i < table->columns->len; i++) {
        const struct column *column = table_column(table, i);
        struct value value = row ? row[i] : value_text(column->name);
        if (i > 0)
            g_string_append_c(out, ',');
        if (value.kind == VALUE_TEXT)
            append_csv_text(out, value.text);
        else if (value.kind != VALUE_UNKNOWN && column->type == COLUMN_TIME)
            zone_append_time(zone, out, value.integer, true);
        else if (value.kind != VALUE_UNKNOWN)
            append_raw_number(out, column->type, value);
        else if (table->columns->len == 1)
            g_string_append(out, "\"\""); /* readers drop an empty line */
    }
    g_string_append_c(out, '\n');
}

/* Returns the length of the text's beginning that JSON takes as it is. For most texts that is all. */
static size_t plain_length(const char *text)
{
    size_t length = 0;

    while (text[length] >= ' ' && text[length] <= '~' && text[length] != '"' && text[length] != '\\')
        length++;
    return length;
}

void encode_json_text(GString *out, const char *text)
{
    size_t plain = plain_length(text);
    g_autofree char *valid = text[plain] ? g_utf8_make_valid(text + plain, -1) : NULL;

    g_string_append_c(out, '"');
    g_string_append_len(out, text, (gssize)plain);
    for (const char *next = valid; next && *next; next = g_utf8_next_char(next)) {
        gunichar c = g_utf8_get_char(next);
        if (c == '"' || c == '\\')
            g_string_append_c(out, '\\');
        if (g_unichar_iscntrl(c))
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    g_string_append_c(out, '"');
}

static void append_json_value(GString *out, enum column_type type, struct value value, const zone_t *zone)
{
    if (value.kind == VALUE_UNKNOWN) {
        g_string_append(out, "null");
    } else if (value.kind == VALUE_TEXT) {
        encode_json_text(out, value.text);
    } else if (type == COLUMN_TIME) {
        g_string_append_c(out, '"');
        zone_append_time(zone, out, value.integer, true);
        g_string_append_c(out, '"');
    } else {
        append_raw_number(out, type, value);
    }
}

/* Appending single characters is several times as fast as appending a text, and there are two for each cell.
 */
static void append_separator(GString *out, char separator)
{
    g_string_append_c(out, separator);
    g_string_append_c(out, ' ');
}

void encode_json_row(GString *out, const table_t *table, const struct value *row, const zone_t *zone)
{
    g_string_append_c(out, '{');
    for (size_t i = 0; i < table->columns->len; i++) {
        const struct column *column = table_column(table, i);
        if (i > 0)
            append_separator(out, ',');
        encode_json_text(out, column->name);
        append_separator(out, ':');
        append_json_value(out, column->type, row[i], zone);
    }
    g_string_append_c(out, '}');
}

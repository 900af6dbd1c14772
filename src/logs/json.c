#include "logs/json.h"

#include <math.h>
#include <string.h>

void json_cursor_advance(struct json_cursor *cursor)
{
    cursor->next = input_byte(cursor->input);
}

static bool is_blank(int byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static void pass_blanks(struct json_cursor *cursor)
{
    while (is_blank(cursor->next))
        json_cursor_advance(cursor);
}

bool json_cursor_take(struct json_cursor *cursor, int byte)
{
    pass_blanks(cursor);
    if (cursor->next != byte)
        return false;
    json_cursor_advance(cursor);
    return true;
}

/* How deep in brackets and strings a text is, byte by byte. */
struct nesting {
    int depth;
    bool in_string, is_escaped;
};

static void follow(struct nesting *nesting, int byte)
{
    if (nesting->in_string) {
        nesting->in_string = nesting->is_escaped || byte != '"';
        nesting->is_escaped = !nesting->is_escaped && byte == '\\';
    } else if (byte == '"') {
        nesting->in_string = true;
    } else if (byte == '{' || byte == '[') {
        nesting->depth++;
    } else if (byte == '}' || byte == ']') {
        nesting->depth--;
    }
}

static bool refuse_depth(GError **error)
{
    return fail(error, ERROR_INPUT, "the JSON is nested deeper than the limit of %d", MAX_JSON_DEPTH);
}

bool json_cursor_copy(struct json_cursor *cursor, GString *text, GError **error)
{
    struct nesting nesting = { 0 };

    g_string_truncate(text, 0);
    for (pass_blanks(cursor); cursor->next >= 0; json_cursor_advance(cursor)) {
        int byte = cursor->next;
        bool ends_value = !nesting.in_string && nesting.depth == 0 && byte && strchr(",:]}", byte);
        if (ends_value && text->len == 0)
            return fail(error, ERROR_INPUT, "the JSON has a stray '%c'", byte);
        if (ends_value)
            return true;
        follow(&nesting, byte);
        if (nesting.in_string || !is_blank(byte))
            g_string_append_c(text, (char)byte);
        if (nesting.depth > MAX_JSON_DEPTH)
            return refuse_depth(error);
        if (text->len > MAX_JSON_VALUE_LENGTH)
            return fail(error, ERROR_INPUT, "one JSON value is longer than the limit of %d MiB",
                        (int)(MAX_JSON_VALUE_LENGTH / MIB));
    }
    return fail(error, ERROR_INPUT, "the JSON is cut short");
}

json_t *json_parse(const char *text, size_t length, GError **error)
{
    struct nesting nesting = { 0 };
    json_error_t fault;

    for (size_t i = 0; i < length; i++) {
        follow(&nesting, text[i]);
        if (nesting.depth > MAX_JSON_DEPTH) {
            refuse_depth(error);
            return NULL;
        }
    }
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    /* Slurm writes 2^64 - 2 for unknown, which no signed integer holds. Reals hold all times exactly. */
    json_t *value = json_loads(valid, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
    if (!value)
        g_set_error(error, COREHOUR_ERROR, ERROR_INPUT, "it is not valid JSON: %s", fault.text);
    return value;
}

json_t *json_at(const json_t *object, const char *path)
{
    char key[64];

    while (object && *path) {
        size_t length = MIN(strcspn(path, "."), sizeof key - 1);
        g_strlcpy(key, path, length + 1);
        object = json_object_get(object, key);
        path += length;
        scan_char(&path, '.');
    }
    return (json_t *)object;
}

const char *json_text_at(const json_t *object, const char *path)
{
    const char *text = json_string_value(json_at(object, path));

    return text && *text ? text : NULL;
}

int64_t json_quantity_at(const json_t *object, const char *path, double unit)
{
    const json_t *value = json_at(object, path);

    if (json_is_object(value) && json_is_true(json_at(value, "set")) &&
        !json_is_true(json_at(value, "infinite")))
        value = json_at(value, "number");
    double quantity = json_is_number(value) ? json_number_value(value) * unit : -1;
    return quantity >= 0 && quantity < 4e18 ? llround(quantity) : UNKNOWN;
}

#include "codec/wire_parts.h"

#include "codec/pack.h"

#include <string.h>

char *wire_encode(struct bytes bytes)
{
    char *text = g_base64_encode((const guchar *)bytes.data, bytes.length);

    g_strdelimit(text, "+", '-');
    g_strdelimit(text, "/", '_');
    return text;
}

char *wire_decode(const char *text, struct bytes *bytes)
{
    /* GLib refuses to decode fewer than two characters in place. */
    char *copy = g_strdup(text && strlen(text) > 1 ? text : "====");

    g_strdelimit(copy, "-", '+');
    g_strdelimit(copy, "_", '/');
    bytes->data = (const char *)g_base64_decode_inplace(copy, &bytes->length);
    return copy;
}

bool wire_check(const struct byte_reader *reader, const char *cause, GError **error)
{
    if (!reader->is_damaged)
        return true;
    return fail(error, ERROR_INPUT, "the records were not taken: %s",
                cause ? cause : "they are damaged, or from a newer corehour than the server");
}

void refuse_wire_batch(struct opening *opening, enum error_code code, const char *cause)
{
    if (!opening->failure)
        opening->failure = g_error_new(COREHOUR_ERROR, code, "the records were not taken: %s", cause);
    opening->rest.length = 0;
}

void need_sound(struct opening *opening, bool is_sound)
{
    if (!is_sound)
        refuse_wire_batch(opening, ERROR_INPUT, "they are damaged, or from a newer corehour than the server");
}

int64_t take_quantity(struct opening *opening, int64_t most)
{
    uint64_t number = 0;

    need_sound(opening, unpack_number(&opening->rest, &number) && number <= (uint64_t)most + 1);
    return opening->failure ? 0 : (int64_t)number - 1;
}

size_t take_length(struct opening *opening)
{
    int64_t count = take_quantity(opening, (int64_t)opening->rest.length);

    return (size_t)MAX(count, 0);
}

const char *take_text(struct opening *opening)
{
    const char *text = opening->rest.data;
    size_t length = strnlen(text, opening->rest.length);

    need_sound(opening, length < opening->rest.length);
    if (opening->failure)
        return "";
    opening->rest = (struct bytes){ text + length + 1, opening->rest.length - length - 1 };
    return text;
}

struct bytes take_bytes(struct opening *opening)
{
    size_t length = take_length(opening);
    struct bytes bytes = { opening->rest.data, MIN(length, opening->rest.length) };

    opening->rest = (struct bytes){ bytes.data + bytes.length, opening->rest.length - bytes.length };
    need_sound(opening, bytes.length == length);
    return bytes;
}

bool end_opening(const struct opening *opening, GError **error)
{
    if (opening->failure)
        g_propagate_error(error, opening->failure);
    return !opening->failure;
}

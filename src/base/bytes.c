#include "base/bytes.h"

#include <string.h>

void pack_number(GString *out, uint64_t number)
{
    char packed[LONGEST_NUMBER];
    const char *end = put_number(packed, number);

    g_string_append_len(out, packed, end - packed);
}

void pack_quantity(GString *out, int64_t quantity)
{
    pack_number(out, (uint64_t)MAX(quantity, UNKNOWN) + 1);
}

void pack_text(GString *out, const char *text)
{
    if (text)
        g_string_append(out, text);
    g_string_append_c(out, '\0');
}

void pack_bytes(GString *out, struct bytes bytes)
{
    pack_quantity(out, (int64_t)bytes.length);
    if (bytes.length > 0)
        g_string_append_len(out, bytes.data, (gssize)bytes.length);
}

int64_t bytes_read_quantity(struct byte_reader *reader, int64_t largest)
{
    uint64_t number = bytes_read_number(reader);

    bytes_require(reader, number <= (uint64_t)largest + 1);
    if (reader->is_damaged)
        return 0;
    return (int64_t)(number - 1);
}

size_t bytes_read_count(struct byte_reader *reader)
{
    int64_t count = bytes_read_quantity(reader, INT64_MAX);

    bytes_require(reader, count <= (int64_t)reader->rest.length);
    if (reader->is_damaged || !is_known(count))
        return 0;
    return (size_t)count;
}

static struct bytes take_front(struct byte_reader *reader, size_t length)
{
    struct bytes front = { .data = reader->rest.data, .length = length };

    reader->rest.data += length;
    reader->rest.length -= length;
    return front;
}

const char *bytes_read_text(struct byte_reader *reader)
{
    size_t length = 0;

    if (reader->rest.length > 0)
        length = strnlen(reader->rest.data, reader->rest.length);
    bytes_require(reader, length < reader->rest.length);
    if (reader->is_damaged)
        return "";
    return take_front(reader, length + 1).data;
}

struct bytes bytes_read_counted(struct byte_reader *reader)
{
    return take_front(reader, bytes_read_count(reader));
}

#include "model/charge_parts.h"

#include "base/calendar.h"

#include <string.h>

/* Only a damaged journal could take a sum this far. */
#define LARGEST_SUM (10 * LARGEST_AMOUNT)

/* A packed part begins with one of these. Stores hold the numbers. */
enum code {
    CODE_CPU,
    CODE_MEM,
    CODE_NODE,
    CODE_GPU,
    CODE_BILLING,
    CODE_GPU_TYPE, /* the type follows */
    CODE_NAMED,    /* the whole name follows */
    CODE_UNITEMISED,
    CODE_REFUND,
};

static const char *const coded_names[] = {
    [CODE_CPU] = "cpu",
    [CODE_MEM] = "mem",
    [CODE_NODE] = "node",
    [CODE_GPU] = RESOURCE_GPU,
    [CODE_BILLING] = RESOURCE_BILLING,
    [CODE_GPU_TYPE] = RESOURCE_GPU_TYPE,
    [CODE_NAMED] = "",
};

static enum code code_of(const struct charge_part *part)
{
    if (part->kind != PART_RESOURCE)
        return part->kind == PART_REFUND ? CODE_REFUND : CODE_UNITEMISED;
    for (enum code code = 0; code < CODE_GPU_TYPE; code++)
        if (strcmp(part->resource, coded_names[code]) == 0)
            return code;
    return g_str_has_prefix(part->resource, RESOURCE_GPU_TYPE) ? CODE_GPU_TYPE : CODE_NAMED;
}

static int compare_parts(const struct charge_part *a, const struct charge_part *b)
{
    if (a->kind != b->kind)
        return compare_integers(a->kind, b->kind);
    const int by_name = strcmp(a->resource, b->resource);
    if (by_name == 0)
        return (a->price > b->price) - (a->price < b->price);
    const enum code first = code_of(a), second = code_of(b);
    return MIN(first, second) <= CODE_NODE ? compare_integers(first, second) : by_name;
}

charge_parts_t *charge_parts_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct charge_part));
}

/* Returns the index at which such a part is, or belongs. */
static guint place_of(const charge_parts_t *parts, const struct charge_part *part)
{
    guint low = 0, high = parts->len;

    while (low < high) {
        const guint middle = low + (high - low) / 2;
        if (compare_parts(charge_part_at(parts, middle), part) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void charge_parts_add(charge_parts_t *parts, const struct charge_part *part, int sign)
{
    const guint place = place_of(parts, part);

    if (place == parts->len || compare_parts(charge_part_at(parts, place), part) != 0) {
        g_array_insert_vals(parts, place, part, 1);
        charge_part_at(parts, place)->quantity = charge_part_at(parts, place)->amount = 0;
    }
    struct charge_part *sum = charge_part_at(parts, place);
    sum->quantity += sign * part->quantity;
    sum->amount = CLAMP(sum->amount + sign * part->amount, -LARGEST_SUM, LARGEST_SUM);
    if (sum->quantity == 0 && sum->amount == 0)
        g_array_remove_index(parts, place);
}

int64_t charge_parts_total(const charge_parts_t *parts)
{
    int64_t total = 0;

    for (size_t i = 0; i < parts->len; i++)
        total = CLAMP(total + charge_part_at(parts, i)->amount, -LARGEST_SUM, LARGEST_SUM);
    return total;
}

/*
 * Most figures end in several zeros. So the lowest two bits count the factors of 1000 that were taken out,
 * and the next is the sign. The whole is a varint, which may be longer than those of base/bytes.h.
 */
static void pack_figure(GString *out, __int128 figure)
{
    unsigned __int128 size = (unsigned __int128)ABS(figure);
    unsigned thousands = 0;

    for (; thousands < 3 && size > 0 && size <= UINT64_MAX && (uint64_t)size % 1000 == 0; thousands++)
        size = (uint64_t)size / 1000;
    size = size << 3 | (figure < 0 ? 4U : 0U) | thousands;
    for (; size >= 0x80; size >>= 7)
        g_string_append_c(out, (char)(size | 0x80));
    g_string_append_c(out, (char)size);
}

static __int128 read_figure(struct byte_reader *reader, __int128 largest)
{
    enum { LONGEST_FIGURE = 16 };
    unsigned __int128 packed = 0;
    size_t length = 0;
    bool has_more = true;

    while (has_more && length < MIN(reader->rest.length, LONGEST_FIGURE)) {
        const unsigned char byte = (unsigned char)reader->rest.data[length];
        packed |= (unsigned __int128)(byte & 0x7f) << (7 * length);
        has_more = byte & 0x80;
        length++;
    }
    reader->rest.data += length;
    reader->rest.length -= length;
    __int128 size = (__int128)(packed >> 3);
    for (unsigned i = 0; i < (packed & 3) && size <= largest; i++)
        size *= 1000;
    bytes_require(reader, !has_more && size <= largest);
    if (reader->is_damaged)
        return 0;
    return packed & 4 ? -size : size;
}

void charge_part_pack(GString *out, const struct charge_part *part, int sign)
{
    const enum code code = code_of(part);

    g_string_append_c(out, (char)code);
    if (code == CODE_GPU_TYPE || code == CODE_NAMED)
        pack_text(out, part->resource + strlen(coded_names[code]));
    if (part->kind == PART_RESOURCE) {
        pack_figure(out, part->price);
        pack_figure(out, sign * part->quantity);
    }
    pack_figure(out, (__int128)sign * part->amount);
}

void charge_parts_pack(GString *out, const charge_parts_t *parts, int sign)
{
    for (size_t i = 0; i < parts->len; i++)
        charge_part_pack(out, charge_part_at(parts, i), sign);
}

static void read_part(struct byte_reader *reader, struct charge_part *part)
{
    const uint64_t code = bytes_read_number(reader);

    *part = (struct charge_part){ .kind = code == CODE_REFUND ? PART_REFUND : PART_UNITEMISED };
    bytes_require(reader, code <= CODE_REFUND);
    if (code <= CODE_NAMED) {
        part->kind = PART_RESOURCE;
        g_strlcpy(part->resource, coded_names[code], sizeof part->resource);
        if (code >= CODE_GPU_TYPE) {
            size_t length = g_strlcat(part->resource, bytes_read_text(reader), sizeof part->resource);
            bytes_require(reader, resource_name_is_valid(part->resource, length));
        }
        part->price = read_figure(reader, LARGEST_PART_FIGURE);
        part->quantity = read_figure(reader, LARGEST_PART_FIGURE);
    }
    part->amount = (int64_t)read_figure(reader, LARGEST_AMOUNT);
}

bool charge_part_unpack(struct bytes packed, struct charge_part *part)
{
    struct byte_reader reader = { .rest = packed };

    read_part(&reader, part);
    return !reader.is_damaged && reader.rest.length == 0;
}

bool charge_parts_add_packed(charge_parts_t *parts, struct bytes packed, int sign)
{
    struct byte_reader reader = { .rest = packed };
    struct charge_part part;

    while (reader.rest.length > 0) {
        read_part(&reader, &part);
        if (!reader.is_damaged)
            charge_parts_add(parts, &part, sign);
    }
    return !reader.is_damaged;
}

charge_parts_t *charge_parts_take(charge_parts_t *parts, int64_t amount)
{
    const int64_t total = charge_parts_total(parts);
    charge_parts_t *taken = charge_parts_new();
    __int128 so_far = 0;
    int64_t given = 0;

    for (size_t i = 0; i < parts->len && total > 0; i++) {
        struct charge_part share = *charge_part_at(parts, i);
        so_far += share.amount;
        share.amount = (int64_t)(so_far * amount / total) - given;
        share.quantity = share.quantity / total * amount + share.quantity % total * amount / total;
        given += share.amount;
        charge_parts_add(taken, &share, 1);
    }
    for (size_t i = 0; i < taken->len; i++)
        charge_parts_add(parts, charge_part_at(taken, i), -1);
    return taken;
}

double charge_part_hours(const struct charge_part *part)
{
    return (double)part->quantity / (HOUR * 1000);
}

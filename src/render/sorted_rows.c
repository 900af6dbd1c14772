#include "render/sorted_rows.h"

#include "base/nameless_file.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>

/* So many files are merged into one, so that few are ever open. */
#define MAX_FILES 64

/* Blocks beyond the top ones are dropped in lots of at least this many. */
#define LEAST_SURPLUS 256

struct block {
    int64_t number; /* in order of arrival */
    size_t length;
    char values[]; /* the key and then the cells, as append_value() packs them */
};

/* A temporary file of blocks in order. */
struct piece {
    FILE *file;
    struct block *first; /* while it is being merged; NULL at its end */
};

struct sorted_rows {
    table_t *table;
    struct row_order order;
    GString *open;   /* the values of the block that is being filled; empty if there is none */
    int64_t count;   /* of the blocks that have been closed */
    GPtrArray *held; /* struct block */
    size_t held_bytes;
    struct block *cutoff; /* enough blocks are known that are no later than this; NULL until then */
    struct piece pieces[MAX_FILES];
    size_t piece_count;
    int failure; /* the errno of the first temporary file that failed */
};

static void append_value(GString *out, struct value value)
{
    g_string_append_c(out, (char)value.kind);
    if (value.kind == VALUE_TEXT)
        g_string_append_len(out, value.text, (gssize)strlen(value.text) + 1);
    else if (value.kind != VALUE_UNKNOWN)
        g_string_append_len(out, (const char *)&value.integer, sizeof value.integer); /* or a real's bits */
}

/* Moves the cursor past a value, which borrows from there. */
static struct value take_value(const char **cursor)
{
    struct value value = { .kind = (unsigned char)**cursor };

    (*cursor)++;
    if (value.kind == VALUE_TEXT) {
        value.text = *cursor;
        *cursor += strlen(value.text) + 1;
    } else if (value.kind != VALUE_UNKNOWN) {
        memcpy(&value.integer, *cursor, sizeof value.integer);
        *cursor += sizeof value.integer;
    }
    return value;
}

static struct value key_of(const struct block *block)
{
    const char *cursor = block->values;

    return take_value(&cursor);
}

static int compare_keys(const sorted_rows_t *rows, struct value a, struct value b)
{
    if (a.kind == VALUE_UNKNOWN || b.kind == VALUE_UNKNOWN)
        return value_compare(b, a);
    int order = a.kind == VALUE_TEXT ? text_compare_naturally(&a.text, &b.text) : value_compare(a, b);
    return rows->order.is_downwards ? -order : order;
}

static int compare_blocks(const void *first, const void *second, void *rows)
{
    const struct block *a = *(struct block *const *)first, *b = *(struct block *const *)second;
    int order = compare_keys(rows, key_of(a), key_of(b));

    return order ? order : compare_integers(a->number, b->number);
}

static size_t size_of(const struct block *block)
{
    return sizeof *block + block->length;
}

static struct block *block_new(int64_t number, const char *values, size_t length)
{
    struct block *block = g_malloc(sizeof *block + length);

    *block = (struct block){ .number = number, .length = length };
    if (values)
        memcpy(block->values, values, length);
    return block;
}

static void note_failure(sorted_rows_t *rows)
{
    if (!rows->failure)
        rows->failure = errno ? errno : EIO;
}

/* Sorts the blocks in memory, and drops those after the top ones. */
static void sort_held(sorted_rows_t *rows)
{
    g_ptr_array_sort_with_data(rows->held, compare_blocks, rows);
    if (rows->held->len <= rows->order.top)
        return;
    for (size_t i = (size_t)rows->order.top; i < rows->held->len; i++)
        rows->held_bytes -= size_of(rows->held->pdata[i]);
    g_ptr_array_set_size(rows->held, (int)rows->order.top);
    const struct block *last = rows->held->pdata[rows->held->len - 1];
    g_free(rows->cutoff);
    rows->cutoff = block_new(last->number, last->values, last->length);
}

/* Writes a block to a temporary file, or with NULL adds its rows to the table. */
static void put_block(sorted_rows_t *rows, const struct block *block, FILE *file)
{
    if (file) {
        if (fwrite(block, size_of(block), 1, file) != 1)
            note_failure(rows);
        return;
    }
    g_autofree struct value *row = g_new(struct value, rows->table->columns->len);
    const char *cursor = block->values;

    take_value(&cursor);
    while (cursor < block->values + block->length) {
        for (size_t i = 0; i < rows->table->columns->len; i++)
            row[i] = take_value(&cursor);
        table_add_row(rows->table, row);
    }
}

static void read_next(sorted_rows_t *rows, struct piece *piece)
{
    struct block head;

    g_clear_pointer(&piece->first, g_free);
    if (fread(&head, sizeof head, 1, piece->file) != 1) {
        if (ferror(piece->file))
            note_failure(rows);
        return;
    }
    piece->first = block_new(head.number, NULL, head.length);
    if (fread(piece->first->values, head.length, 1, piece->file) != 1)
        note_failure(rows);
}

static void close_pieces(sorted_rows_t *rows)
{
    for (size_t i = 0; i < rows->piece_count; i++) {
        fclose(rows->pieces[i].file);
        g_free(rows->pieces[i].first);
    }
    rows->piece_count = 0;
}

/* Puts the top blocks of all the pieces in order, as put_block() does, and closes the pieces. */
static void merge_pieces(sorted_rows_t *rows, FILE *file)
{
    for (size_t i = 0; i < rows->piece_count; i++) {
        if (fseek(rows->pieces[i].file, 0, SEEK_SET) != 0)
            note_failure(rows);
        read_next(rows, &rows->pieces[i]);
    }
    for (int64_t count = 0; count < rows->order.top && !rows->failure; count++) {
        struct piece *best = NULL;
        for (struct piece *piece = rows->pieces; piece < rows->pieces + rows->piece_count; piece++)
            if (piece->first && (!best || compare_blocks(&piece->first, &best->first, rows) < 0))
                best = piece;
        if (!best)
            break;
        put_block(rows, best->first, file);
        read_next(rows, best);
    }
    close_pieces(rows);
}

/* Makes a piece of the blocks in memory, or of all the pieces. */
static void add_piece(sorted_rows_t *rows, void (*fill)(sorted_rows_t *rows, FILE *file))
{
    FILE *file = nameless_file_open();

    if (!file) {
        note_failure(rows);
        return;
    }
    fill(rows, file);
    rows->pieces[rows->piece_count++] = (struct piece){ .file = file };
}

static void put_held(sorted_rows_t *rows, FILE *file)
{
    sort_held(rows);
    for (size_t i = 0; i < rows->held->len; i++)
        put_block(rows, rows->held->pdata[i], file);
    g_ptr_array_set_size(rows->held, 0);
    rows->held_bytes = 0;
}

static void close_block(sorted_rows_t *rows)
{
    if (rows->open->len == 0)
        return;
    struct block *block = block_new(rows->count++, rows->open->str, rows->open->len);
    g_string_truncate(rows->open, 0);
    g_ptr_array_add(rows->held, block);
    rows->held_bytes += size_of(block);

    if (rows->held->len - rows->order.top >= MAX(rows->order.top, LEAST_SURPLUS))
        sort_held(rows);
    if (rows->held_bytes > rows->order.max_bytes)
        add_piece(rows, put_held);
    if (rows->piece_count == MAX_FILES)
        add_piece(rows, merge_pieces);
}

sorted_rows_t *sorted_rows_new(table_t *table, struct row_order order)
{
    sorted_rows_t *rows = g_new0(sorted_rows_t, 1);

    rows->table = table;
    rows->order = order;
    rows->open = g_string_new(NULL);
    rows->held = g_ptr_array_new_with_free_func(g_free);
    return rows;
}

void sorted_rows_free(sorted_rows_t *rows)
{
    if (!rows)
        return;
    close_pieces(rows);
    g_string_free(rows->open, TRUE);
    g_ptr_array_unref(rows->held);
    g_free(rows->cutoff);
    g_free(rows);
}

bool sorted_rows_begin(sorted_rows_t *rows, struct value key)
{
    close_block(rows);
    if (rows->failure || (rows->cutoff && compare_keys(rows, key, key_of(rows->cutoff)) >= 0))
        return false;
    append_value(rows->open, key);
    return true;
}

void sorted_rows_add(sorted_rows_t *rows, const struct value *row)
{
    for (size_t i = 0; i < rows->table->columns->len; i++)
        append_value(rows->open, row[i]);
}

bool sorted_rows_finish(sorted_rows_t *rows, GError **error)
{
    close_block(rows);
    if (!rows->failure && rows->piece_count == 0) {
        put_held(rows, NULL);
    } else if (!rows->failure) {
        add_piece(rows, put_held);
        merge_pieces(rows, NULL);
    }
    if (rows->failure)
        return fail(error, ERROR_FAILED,
                    "cannot sort in %s: %s; give --top, or name another folder in TMPDIR",
                    nameless_file_folder(), g_strerror(rows->failure));
    return true;
}

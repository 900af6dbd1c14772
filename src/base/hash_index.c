#include "base/hash_index.h"

#include "base/pool.h"

#include <string.h>

#define FIRST_ROOM 64

static void put_slot(struct hash_index *index, struct hash_slot slot)
{
    size_t place = slot.hash & (index->room - 1);

    while (index->slots[place].link)
        place = (place + 1) & (index->room - 1);
    index->slots[place] = slot;
    index->count++;
}

static void grow(struct hash_index *index)
{
    struct hash_index larger = { .room = MAX(2 * index->room, FIRST_ROOM) };
    const size_t size = larger.room * sizeof *larger.slots;

    larger.slots = memset(alloc_large(size), 0, size);
    for (size_t place = 0; place < index->room; place++)
        if (index->slots[place].link)
            put_slot(&larger, index->slots[place]);
    g_free(index->slots);
    *index = larger;
}

void hash_index_add(struct hash_index *index, uint32_t hash, size_t number)
{
    if (3 * index->count >= 2 * index->room)
        grow(index);
    put_slot(index, (struct hash_slot){ .hash = hash, .link = (uint32_t)number + 1 });
}

void hash_index_clear(struct hash_index *index)
{
    g_free(index->slots);
    *index = (struct hash_index){ 0 };
}

/*
 * Finds things by their hashes, where the caller keeps the things and knows each by a number. A search reads
 * one line of the processor's cache where a GHashTable's reads three, which tells once a table outgrows it.
 *
 *     for (struct hash_search search = hash_search(&index, hash); hash_search_next(&search, &number);)
 *         if (is_the_one(things[number]))
 *             return things[number];
 *     hash_index_add(&index, hash, count++);
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct hash_slot {
    uint32_t hash;
    uint32_t link; /* the number plus one; 0 if the slot is empty */
};

/* All zeros is an empty one. */
struct hash_index {
    struct hash_slot *slots;
    size_t room; /* a power of two */
    size_t count;
};

struct hash_search {
    const struct hash_index *index;
    uint32_t hash;
    size_t place;
};

static inline struct hash_search hash_search(const struct hash_index *index, uint32_t hash)
{
    return (struct hash_search){ .index = index, .hash = hash, .place = hash };
}

/* Sets the number of the next thing that has the hash, or returns false if there is none. */
static inline bool hash_search_next(struct hash_search *search, size_t *number)
{
    while (search->index->room > 0) {
        const struct hash_slot slot = search->index->slots[search->place++ & (search->index->room - 1)];
        if (slot.link == 0)
            return false;
        if (slot.hash == search->hash) {
            *number = slot.link - 1;
            return true;
        }
    }
    return false;
}

/* Has the processor fetch what a search for this hash will read first. The index must not be empty. */
static inline void hash_index_expect(const struct hash_index *index, uint32_t hash)
{
    __builtin_prefetch(&index->slots[hash & (index->room - 1)]);
}

/* The hash must be well mixed, as those of base/hash.h are. */
void hash_index_add(struct hash_index *index, uint32_t hash, size_t number);

/* Frees the slots, and leaves the index empty. */
void hash_index_clear(struct hash_index *index);

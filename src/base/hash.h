/* Hashing for tables whose keys are structs of pointers and numbers. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Returns the hash of a key whose size is a whole number of words, and that has no padding. */
static inline guint hash_words(const void *key, size_t size)
{
    uint64_t hash = 0;

    for (size_t done = 0; done < size; done += sizeof(size_t)) {
        size_t word;
        memcpy(&word, (const char *)key + done, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (guint)(hash >> 32);
}

/* Returns the hash of any bytes. */
static inline guint hash_bytes(const char *bytes, size_t length)
{
    const size_t whole = length / sizeof(size_t) * sizeof(size_t);
    size_t last[2] = { hash_words(bytes, whole) };

    memcpy(&last[1], bytes + whole, length - whole);
    return hash_words(last, sizeof last);
}

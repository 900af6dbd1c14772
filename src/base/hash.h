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
        hash ^= hash >> 32;
    }
    return (guint)(hash * UINT64_C(0xbf58476d1ce4e5b9) >> 32);
}

/* Returns the hash of any bytes. Most are short names, for which memcpy() would take longer than the rest. */
static inline guint hash_bytes(const char *bytes, size_t length)
{
    const size_t whole = length / sizeof(size_t) * sizeof(size_t);
    size_t last[2] = { hash_words(bytes, whole) };

    for (size_t i = whole; i < length; i++)
        last[1] = last[1] << 8 | (unsigned char)bytes[i];
    return hash_words(last, sizeof last);
}

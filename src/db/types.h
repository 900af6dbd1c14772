/* The types that db/ shares with its users. db/engine.h defines the structs. */
#pragma once

/* An open connection to the database that holds a store. One thread may use it at a time. */
typedef struct store store_t;

/* A statement that has been started. It belongs to its store. */
typedef struct sql sql_t;

/* The kinds of transaction. */
enum begin {
    BEGIN_READ,   /* sees one moment's state throughout */
    BEGIN_WRITE,  /* outlasts a power cut once committed */
    BEGIN_IMPORT, /* may be lost whole in a power cut, which is faster */
};

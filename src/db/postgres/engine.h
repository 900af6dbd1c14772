/*
 * The engine for a store in one schema of a PostgreSQL database. Writers take turns by a lock, as in SQLite,
 * so the same code is right on both however many machines write. Readers see a snapshot and wait for nobody.
 */
#pragma once

#include "db/engine.h"

extern const struct engine postgres_engine;

/* The operations of the bank: rates, funds, holds and charges. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

/* All of them, ending with NULL. */
extern const struct operation *const bank_operations[];

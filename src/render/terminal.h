/* Colours and styles on a terminal. */
#pragma once

#include <stdbool.h>

#define TERMINAL_BOLD "\033[1m"
#define TERMINAL_DIM "\033[2m"
#define TERMINAL_CYAN "\033[36m"
#define TERMINAL_PLAIN "\033[0m"

/* Returns true if standard output is a terminal, and neither NO_COLOR nor TERM=dumb forbids colour. */
bool terminal_has_colour(void);

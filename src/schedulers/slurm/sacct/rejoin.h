/* Mends values that hold the separator as part of their own syntax, such as cpu=2,mem=4G among commas. */
#pragma once

#include "schedulers/slurm/sacct/pieces.h"

/* Joins the pieces of each such value in place, as long as there are more pieces than columns. */
void pieces_rejoin(struct pieces *pieces, struct sacct_layout *layout);

/* Giving what a store has of one cluster to another name. */
#pragma once

#include "store/cluster_names.h"
#include "store/clusters.h"

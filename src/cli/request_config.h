/* The former name of schedulers_read_settings(). Include schedulers/list.h instead. */
#pragma once

#include "schedulers/list.h"

#define request_config_read schedulers_read_settings

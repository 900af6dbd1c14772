/* Reads and changes Slurm's accounts and associations with sacctmgr. It never names a limit or a share. */
#pragma once

#include "schedulers/account_control.h"

extern const struct account_control slurm_account_control;

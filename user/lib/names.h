/* SPDX-License-Identifier: MIT */
#ifndef MUTASTAT_LIB_NAMES_H
#define MUTASTAT_LIB_NAMES_H

#include "attach.h"

#pragma GCC visibility push(hidden)

const struct mutastat_device_span *mutastat_definition(int span);
int mutastat_announce(struct process *process, int span);

#pragma GCC visibility pop

#endif

/* SPDX-License-Identifier: MIT */
#ifndef MUTASTAT_LIB_WATCH_H
#define MUTASTAT_LIB_WATCH_H

#include "attach.h"

#pragma GCC visibility push(hidden)

int mutastat_start_watch(struct process *process);
void mutastat_mark(const struct mutastat_device_span *span, enum mutastat_verb verb);

#pragma GCC visibility pop

#endif

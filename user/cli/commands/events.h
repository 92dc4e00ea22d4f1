/* SPDX-License-Identifier: GPL-2.0 */
/* A watch's events, a line each, as they happen. */
#ifndef MUTASTAT_CLI_EVENTS_H
#define MUTASTAT_CLI_EVENTS_H

#include "base/options.h"

/* Prints until the process behind @pidfd, the watch or --for ends. Ends the program on an error. */
void events_stream(const struct options *options, uint32_t id, int pidfd);

#endif

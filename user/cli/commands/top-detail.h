/* SPDX-License-Identifier: GPL-2.0 */
/* All about one process, for top. */
#ifndef MUTASTAT_CLI_TOP_DETAIL_H
#define MUTASTAT_CLI_TOP_DETAIL_H

#include "base/util.h"

/* Lines that the caller frees, or NULL if the watch has gone. */
char *detail_text(uint32_t watch_id);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Where profiles are kept. */
#ifndef MUTASTAT_CLI_CATALOG_H
#define MUTASTAT_CLI_CATALOG_H

#include "runtime/profile.h"

/* Lists the profile called @choice, or if that is NULL all of them, the operator's first. */
const struct profile *catalog_load(const char *choice);

#endif

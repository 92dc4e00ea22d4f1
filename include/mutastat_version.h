/* SPDX-License-Identifier: MIT */
#ifndef MUTASTAT_VERSION_H
#define MUTASTAT_VERSION_H

/* The release, which the module and the tool share. Their protocols have versions of their own. */
#define MUTASTAT_VERSION "0.1.0"

#endif

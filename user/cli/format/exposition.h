/* SPDX-License-Identifier: GPL-2.0 */
/* Every watched process's figures in Prometheus's text format. */
#ifndef MUTASTAT_CLI_EXPOSITION_H
#define MUTASTAT_CLI_EXPOSITION_H

#include <stddef.h>

#define EXPOSITION_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* *@len bytes that start with @prelude, for the caller to free. On NULL, see kernel_error(). */
char *exposition_take(const char *prelude, size_t *len);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* "ld --wrap=NAME" sends calls of NAME to __wrap_NAME, and those of __real_NAME to the original. */
#ifndef MUTASTAT_FUZZ_WRAP_H
#define MUTASTAT_FUZZ_WRAP_H

#define WRAPPED(name) extern __typeof__(name)(__real_##name)

#endif

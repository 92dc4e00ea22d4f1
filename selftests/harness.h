/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's harness, with the patience that an emulated debug kernel needs. */
#ifndef MUTASTAT_SELFTESTS_HARNESS_H
#define MUTASTAT_SELFTESTS_HARNESS_H

#include "kselftest_harness.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1200

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STRESS_FUZZ_H
#define STRESS_FUZZ_H

#include "guest.h"

/* The argument with which the ioctl fuzzer runs itself again, followed by a seed. */
#define AFTER_EXEC "ioctl-after-exec"

void fuzz_netlink(int64_t until_ns);
void fuzz_ioctl(int64_t until_ns);
void fuzz_ioctl_after_exec(void);
void fuzz_page(int64_t until_ns);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* A plan's rules and probes as netlink attributes. */
#ifndef MUTASTAT_CLI_REQUEST_H
#define MUTASTAT_CLI_REQUEST_H

#include <netlink/msg.h>

#include "runtime/plan.h"

/* Takes what an nla_put call returned, and ends the program if the request was full. */
void fits(int err);
void request_put_plan(struct nl_msg *request, const struct plan *plan);

#endif

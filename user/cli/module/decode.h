/* SPDX-License-Identifier: GPL-2.0 */
/* The module's replies as JSON, with null for what they leave out. */
#ifndef MUTASTAT_CLI_DECODE_H
#define MUTASTAT_CLI_DECODE_H

#include <netlink/msg.h>

#include "base/model.h"

/* Of either width. Anything else is 0. */
uint64_t decode_integer(const struct nlattr *attribute);
json_object *decode_reply(struct nlmsghdr *message);

#endif

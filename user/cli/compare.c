// SPDX-License-Identifier: GPL-2.0
#include "commands.h"

int command_compare(const struct invocation *call)
{
	(void)call;
	die("compare is not written yet");
}

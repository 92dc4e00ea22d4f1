// SPDX-License-Identifier: GPL-2.0
#include "commands.h"

int command_top(const struct invocation *call)
{
	(void)call;
	die("top is not written yet");
}

// SPDX-License-Identifier: GPL-2.0
#include "commands.h"

int command_serve(const struct invocation *call)
{
	(void)call;
	die("serve is not written yet");
}

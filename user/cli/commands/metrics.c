// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "format/exposition.h"
#include "module/kernel.h"

int command_metrics(const struct invocation *call)
{
	char *text __scoped = NULL;
	size_t len;

	(void)call;
	text = exposition_take("", &len);
	if (!text)
		die("cannot read the watches: %s", kernel_error());
	if (fwrite(text, 1, len, stdout) != len || fflush(stdout))
		die("cannot write the metrics: %s; send them somewhere else", strerror(errno));
	return EXIT_SUCCESS;
}

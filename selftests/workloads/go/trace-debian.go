// SPDX-License-Identifier: GPL-2.0

package main

import (
	"internal/trace"
	"io"
)

func utilization(file io.Reader) [][]trace.MutatorUtil {
	parsed, err := trace.Parse(file, "")
	check(err)
	return trace.MutatorUtilization(parsed.Events, flags)
}

// SPDX-License-Identifier: GPL-2.0

package main

import (
	"internal/trace"
	"io"
)

func utilization(file io.Reader) [][]trace.MutatorUtil {
	reader, err := trace.NewReader(file)
	check(err)
	var events []trace.Event
	for {
		event, err := reader.ReadEvent()
		if err == io.EOF {
			return trace.MutatorUtilizationV2(events, flags)
		}
		check(err)
		events = append(events, event)
	}
}

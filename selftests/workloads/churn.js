// SPDX-License-Identifier: GPL-2.0
// usage: node churn.js OBJECTS [worker]
//
// Keeps replacing a live set, on the main thread or on a worker.
const { Worker, isMainThread } = require('worker_threads');

const LIVE_OBJECTS = 100000;
const [objects, where] = process.argv.slice(2);

if (where && isMainThread) {
	new Worker(__filename, { argv: [objects] });
} else {
	const live = new Array(LIVE_OBJECTS).fill(null);

	for (let i = 0, end = Number(objects); i < end; i++)
		live[i % LIVE_OBJECTS] = { index: i, pair: [i, i] };
}

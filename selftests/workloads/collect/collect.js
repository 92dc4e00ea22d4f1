// SPDX-License-Identifier: GPL-2.0
// usage: collect.js ANSWERS THREADS, as ../../collectors.py describes. The main thread is one of them.
'use strict';
const fs = require('fs');
const v8 = require('v8');
const { Worker, isMainThread, workerData } = require('worker_threads');

const LIVE_ENTRIES = 4096;
const GARBAGE_WORDS = 8192;

function allocate(steps, index, live = []) {
	for (let i = 0; i < LIVE_ENTRIES / 8; i++)
		live[(steps[index] * LIVE_ENTRIES / 8 + i) % LIVE_ENTRIES] = new Array(128).fill(i);
	steps[index]++;
	setImmediate(allocate, steps, index, live);
}

function causeCollection() {
	for (let before = 0, used; (used = v8.getHeapStatistics().used_heap_size) >= before; before = used)
		globalThis.garbage = new Array(GARBAGE_WORDS);
}

function serve(answers, threads) {
	const steps = new Int32Array(new SharedArrayBuffer(4 * threads));

	for (let index = 1; index < threads; index++)
		new Worker(__filename, { workerData: [steps, index] });
	if (threads)
		allocate(steps, 0);
	process.stdin.on('data', line => {
		for (let left = Number(line); left > 0; left--)
			causeCollection();
		fs.writeSync(answers, `${threads && Math.min(...steps)}\n`);
	}).on('end', () => process.exit());
}

if (isMainThread)
	serve(fs.openSync(process.argv[2], 'w'), Number(process.argv[3]));
else
	allocate(...workerData);

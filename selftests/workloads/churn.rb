# SPDX-License-Identifier: GPL-2.0
# usage: churn.rb OBJECTS OBJECTS_PER_SECOND [LIVE_OBJECTS]
#
# Waits for a line, keeps replacing a live set and ends with GC.start. Prints GC.stat's
# collections, major collections and milliseconds, and waits again.
# Nothing is collected while it waits.

LIVE_OBJECTS = Integer(ARGV.fetch(2, 50_000))
BATCH = 10_000
PROMOTION_AGE = 3

objects, rate = ARGV.map { |word| Integer(word) }
live = Array.new(LIVE_OBJECTS) { [] }
$stdout.sync = true
PROMOTION_AGE.times { GC.start }
GC.disable
puts "ready"
$stdin.gets
before = GC.stat
GC.enable
(objects / BATCH).times do |batch|
  BATCH.times { |i| live[(batch * BATCH + i) % LIVE_OBJECTS] = [i, i, i, i] }
  sleep(BATCH.fdiv(rate))
end
GC.start
GC.disable
puts %i[count major_gc_count time].map { |key| GC.stat(key) - before[key] }.join(" ")
$stdin.gets

# SPDX-License-Identifier: GPL-2.0
# usage: collect.rb ANSWERS THREADS [log], as ../../collectors.py describes.

LIVE_ENTRIES = 4096

def cause_collection
  before = GC.count
  Object.new while GC.count == before
end

steps = Array.new(Integer(ARGV[1]), 0)
steps.each_index do |index|
  Thread.new do
    Thread.current.priority = -3 # Short turns, so that requests are answered soon.
    live = []
    loop { live[(steps[index] += 1) % LIVE_ENTRIES] = 'x' * 100 }
  end
end
GC::Profiler.enable if ARGV[2] == 'log'
answers = File.open(ARGV[0], 'w')
answers.sync = true
$stdin.each_line do |line|
  Integer(line).times { cause_collection }
  GC::Profiler.report
  GC::Profiler.clear
  answers.write("#{steps.min || 0}\n")
end

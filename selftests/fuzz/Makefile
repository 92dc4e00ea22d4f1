# SPDX-License-Identifier: GPL-2.0
# libFuzzer on what the command parses.
#
# usage: make [O=DIR] [ONLY=TARGET] all|run [SECONDS=600]|coverage
#
# "run" gives each target SECONDS, and fails at the first finding. The corpus stays in
# O/corpus and a finding goes to O/findings; "O/TARGET FILE" replays one.
# "coverage" tells how much of each source file the corpus reaches.

TOP	:= $(abspath ../..)
O	?= build/fuzz
# A relative path is from the top of the tree.
override O := $(if $(filter /%,$(O)),,$(TOP)/)$(O)
SOURCE	?= $(TOP)
ONLY	?= profile elf gopclntab recording
SECONDS	?= 600
LLVM	?= -14

TARGETS	:= profile elf gopclntab recording
$(if $(filter-out $(TARGETS),$(ONLY)),$(error ONLY=$(ONLY) is not one of: $(TARGETS)))

PACKAGES := libnl-genl-3.0 libelf json-c inih ncursesw
CHECKERS ?= -fsanitize=address,undefined -fno-sanitize-recover=all
FLAGS	:= -std=gnu11 -O1 -g -fno-omit-frame-pointer -Wall -Werror -D_GNU_SOURCE $(CHECKERS) \
	   $(addprefix -I$(SOURCE)/,include include/uapi kmod user/cli) \
	   $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) capstone))
WRAPPED	:= exit calloc strdup strndup vasprintf free fopen fclose mmap munmap

image	  := image code arch/x86_64 contents golang segments operand names util
gopclntab := golang segments util
elf	  := $(image)
profile	  := $(image) profile plan process request
recording := budget causes cell chart compare history html html-timeline model names options \
	     output page paint recording render render-history render-mmu render-tables report \
	     trace util verdict core/timeline

vpath %.c $(addprefix $(SOURCE)/user/cli/,base runtime module report format commands) $(SOURCE)/kmod

.PHONY: all run coverage
.SECONDEXPANSION:
.SECONDARY:
.DELETE_ON_ERROR:

all: $(ONLY:%=$(O)/%) $(ONLY:%=$(O)/seeds/%/.made)

run: all
	@set -e; mkdir -p $(O)/findings; for target in $(ONLY); do \
		echo "== $$target"; mkdir -p $(O)/corpus/$$target; \
		ASAN_SYMBOLIZER_PATH=$$(command -v llvm-symbolizer$(LLVM)) \
		$(O)/$$target -max_total_time=$(SECONDS) -timeout=20 -max_len=16384 -close_fd_mask=2 \
			-malloc_limit_mb=256 -print_final_stats=1 -print_funcs=0 \
			$$(find dictionaries -name $$target -printf -dict=%p) \
			-artifact_prefix=$(O)/findings/$$target- \
			$(O)/corpus/$$target $(O)/seeds/$$target >$(O)/$$target.log 2>&1 || \
			{ tail -n 60 $(O)/$$target.log; exit 1; }; \
		grep -e DONE -e '^Done' $(O)/$$target.log; \
	done

coverage:
	@$(MAKE) -s O=$(O)/coverage CHECKERS='-fprofile-instr-generate -fcoverage-mapping' all
	@set -e; cd $(O)/coverage; for target in $(ONLY); do \
		echo "== $$target"; mkdir -p ../corpus/$$target; \
		LLVM_PROFILE_FILE=$$target.raw ./$$target -runs=0 ../corpus/$$target seeds/$$target \
			>$$target.log 2>&1; \
		llvm-profdata$(LLVM) merge $$target.raw -o $$target.data; \
		llvm-cov$(LLVM) report $$target -instr-profile=$$target.data $(SOURCE)/user/cli | \
			awk '$$1 ~ /[.]c$$/ { printf "%-18s %7s of %d lines\n", $$1, $$10, $$8 }'; \
	done

$(O)/profile: WRAPPED += process_mappings process_open
$(O)/recording: WRAPPED += json_tokener_parse_ex

$(TARGETS:%=$(O)/%): $(O)/%: $(O)/obj/fuzz-%.o $(O)/obj/fuzz.o \
			     $$(addprefix $(O)/obj/,$$(addsuffix .o,$$($$*)))
	clang$(LLVM) $(CHECKERS) -fsanitize=fuzzer $(WRAPPED:%=-Wl,--wrap=%) $^ \
		$(shell pkg-config --libs $(PACKAGES)) -o $@

# The edges that are counted are the product's alone.
$(O)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	clang$(LLVM) $(FLAGS) $(if $(filter fuzz%,$*),,-fsanitize=fuzzer-no-link) -MMD -MP -c $< -o $@

$(O)/obj/fuzz-profile.o: FLAGS += -DPROGRAMS='"$(O)/seeds/elf"'
$(O)/profile: | $(O)/seeds/elf/.made

# Nothing runs these programs, so they are linked bare, and small enough to mutate quickly.
link-seed = $(CC) -nostdlib -Wl,-e,0,--build-id=none,-z,noseparate-code,-z,max-page-size=16 \
	-Wl,-z,common-page-size=16,-z,norelro

$(O)/seeds/elf/.made: seeds/native.S seeds/go.S
	@mkdir -p $(@D)
	$(link-seed) -shared seeds/native.S -o $(@D)/native
	$(link-seed) -shared -s seeds/native.S -o $(@D)/native-stripped
	$(link-seed) -static seeds/go.S -o $(@D)/go
	$(link-seed) -static -s seeds/go.S -o $(@D)/go-stripped
	objcopy -O elf32-x86-64 $(@D)/go $(@D)/go-32
	@touch $@

$(O)/seeds/gopclntab/.made: seeds/go.S
	@mkdir -p $(@D)
	$(link-seed) -static -Wl,-N,-Ttext=0x1000,--oformat=binary $< -o $(@D)/go
	@touch $@

$(O)/seeds/profile/.made: seeds/profile.ini $(wildcard $(TOP)/user/profiles/*.ini)
	install -D -m 644 -t $(@D) $^
	@touch $@

$(O)/seeds/recording/.made: seeds/shorten $(wildcard ../fixtures/*.json)
	@mkdir -p $(@D)
	$< $(@D) $(filter %.json,$^)
	@touch $@

-include $(wildcard $(O)/obj/*.d $(O)/obj/*/*.d)

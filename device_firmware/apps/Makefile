# Bootable STM32F407 images.
#
#   make [server|node] [PROFILE=fast|small] [SCHEME=...] [COMPILER=gcc|zig] [STORAGE=flash|semihosting]
#
# SCHEME and STORAGE apply to the node. STORAGE=semihosting is for QEMU, and faults on a board.

PROFILE ?= fast
SCHEME ?= jolteon-forkskinny-64-192
STORAGE ?= flash
COMPILER ?= $(if $(shell command -v arm-none-eabi-gcc),gcc,zig)
ZIG ?= python3 -m ziglang
BUILD ?= build/$(COMPILER)-$(PROFILE)

ARM_CC_gcc = arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb
ARM_CC_zig = $(ZIG) cc -target thumb-freestanding-eabi -mcpu=cortex_m4 \
	-fno-sanitize=all -fomit-frame-pointer -fno-unwind-tables
ARM_CC = $(or $(ARM_CC_$(COMPILER)),$(error COMPILER must be gcc or zig))
LIBRARIES_gcc = -lgcc

FLAGS_fast = -O2
FLAGS_small = -Os -DTC_PROFILE_SMALL
FLAGS = -std=c99 $(or $(FLAGS_$(PROFILE)),$(error PROFILE must be fast or small)) \
	-ffreestanding -ffunction-sections -fdata-sections -Wall -Wextra -Werror \
	-I../include -I../board -I../board/libc -MMD -MP -MF $(@:.o=.d)

DESCRIPTOR = tc_$(subst -,_,$(SCHEME))
KEY_STORAGE = $(shell echo $(DESCRIPTOR) | tr a-z A-Z)_KEY_STORAGE
ENCRYPT_ONLY = $(shell grep -how $(DESCRIPTOR)_encrypt_only ../include/tc/*.h | head -n 1)
NODE = $(BUILD)/node-$(SCHEME)-$(STORAGE).elf

COMMON = $(patsubst ../%,$(BUILD)/%.o,$(wildcard ../src/*.c ../src/*.S) ../apps/frame.c \
	../board/startup.c ../board/stm32f407.c ../board/libc/string.S)
SCRIPT = ../board/stm32f407.ld
LINK = $(ARM_CC) -nostdlib -Wl,--gc-sections -Wl,--entry=board_reset -T $(SCRIPT) \
	$(filter %.o,$^) $(LIBRARIES_$(COMPILER)) -o $@

.PHONY: all server node clean
all: server node
server: $(BUILD)/server.elf
node: $(NODE)

$(BUILD)/server.elf: $(BUILD)/apps/server.c.o $(COMMON) $(SCRIPT)
	$(LINK)

$(NODE): $(BUILD)/node-$(SCHEME).o $(BUILD)/apps/counter.c.o $(BUILD)/board/storage_$(STORAGE).c.o \
		$(COMMON) $(SCRIPT)
	$(LINK)

$(BUILD)/node-$(SCHEME).o: node.c
	@mkdir -p $(@D)
	$(ARM_CC) $(FLAGS) -DNODE_SCHEME=$(or $(ENCRYPT_ONLY),$(DESCRIPTOR)) \
		-DNODE_KEY_STORAGE=$(KEY_STORAGE) -c $< -o $@

$(BUILD)/%.o: ../%
	@mkdir -p $(@D)
	$(ARM_CC) $(FLAGS) -c $< -o $@

clean:
	rm -rf build

-include $(wildcard $(BUILD)/*.d $(BUILD)/*/*.d $(BUILD)/*/*/*.d)

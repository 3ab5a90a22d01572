# Builds libtranscipher.a. For a Cortex-M4:
#   make CROSS=arm-none-eabi- CPU="-mcpu=cortex-m4 -mthumb" PROFILE=small

PROFILE ?= fast
BUILD ?= build/$(CROSS)$(PROFILE)

ifeq ($(PROFILE),fast)
CFLAGS ?= -O2
else ifeq ($(PROFILE),small)
CFLAGS ?= -Os
PROFILE_FLAGS := -DTC_PROFILE_SMALL
else
$(error PROFILE must be fast or small)
endif

ifdef CROSS
CC := $(CROSS)gcc
AR := $(CROSS)ar
endif

WARNINGS ?= -Wall -Wextra
COMMON := $(CPU) $(PROFILE_FLAGS) -Iinclude -MMD -MP $(CPPFLAGS)
OBJECTS := $(patsubst src/%,$(BUILD)/%.o,$(wildcard src/*.c src/*.S))

$(BUILD)/libtranscipher.a: $(OBJECTS)
	$(RM) $@
	$(AR) rcs $@ $^

# One section per function and constant, so that --gc-sections keeps only the schemes in use.
$(BUILD)/%.c.o: src/%.c | $(BUILD)
	$(CC) $(COMMON) -std=c99 $(WARNINGS) -ffunction-sections -fdata-sections $(CFLAGS) -c $< -o $@

$(BUILD)/%.S.o: src/%.S | $(BUILD)
	$(CC) $(COMMON) -Wa,--noexecstack $(CFLAGS) -c $< -o $@

$(BUILD):
	mkdir -p $@

.PHONY: clean
clean:
	$(RM) -r $(BUILD)

-include $(OBJECTS:.o=.d)

# Builds the library and the runner with a host system's CC, AR and CFLAGS. Set MOTESEAL_ROOT and
# MOTESEAL_BUILD first. It is an archive, since systems have files of the same names.
MOTESEAL_ARCHIVE = $(MOTESEAL_BUILD)/libmoteseal.a
MOTESEAL_SOURCES := $(wildcard $(addprefix $(MOTESEAL_ROOT)/, \
    ports/common/*.c node/src/*/*.c node/src/*/generated/*.c node/src/*/generated/*.S))
MOTESEAL_OBJECTS := $(MOTESEAL_SOURCES:$(MOTESEAL_ROOT)/%=$(MOTESEAL_BUILD)/%.o)

# Constant time and the depth of stack wipes are tested at these levels.
MOTESEAL_LEVEL = $(if $(findstring avr,$(notdir $(CC)))$(findstring msp430,$(notdir $(CC))),-Os,-O2)
MOTESEAL_CFLAGS = -I$(MOTESEAL_ROOT)/node/include -I$(MOTESEAL_ROOT)/ports/common/include \
    $(MOTESEAL_LEVEL) -fno-lto -ffunction-sections -fdata-sections -fvisibility=hidden -Wno-error

$(MOTESEAL_OBJECTS): $(MOTESEAL_BUILD)/%.o: $(MOTESEAL_ROOT)/%
	@mkdir -p $(@D)
	$(Q)$(CCACHE) $(CC) $(CFLAGS) $(MOTESEAL_CFLAGS) -MMD -MP -c $< -o $@

$(MOTESEAL_ARCHIVE): $(MOTESEAL_OBJECTS)
	@rm -f $@
	$(Q)$(AR) qcs $@ $^

-include $(MOTESEAL_OBJECTS:.o=.d)

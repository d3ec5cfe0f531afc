include $(RIOTBASE)/Makefile.base

MOTESEAL_ROOT := $(abspath ../../..)
MOTESEAL_BUILD := $(BINDIR)/moteseal-library
CFLAGS += $(INCLUDES) # for riotbuild.h, and the C library
include $(MOTESEAL_ROOT)/ports/common/library.mk

all: $(MOTESEAL_ARCHIVE)

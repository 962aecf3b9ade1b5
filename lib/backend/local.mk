# What every service needs of a back end. Each service's local.mk lists its own back-end files.
lib_libcore_la_SOURCES += \
	lib/backend/backend.h lib/backend/list.c lib/backend/meter.c lib/backend/meter.h \
	lib/backend/clock.h lib/backend/ledger.c lib/backend/ledger.h lib/backend/threads.h \
	lib/backend/cpu/cpu.h lib/backend/cpu/device.c lib/backend/cpu/memory.c lib/backend/cpu/stream.c

if HAVE_CUDA
lib_libcore_la_SOURCES += \
	lib/backend/cuda/clock.c lib/backend/cuda/compile.c lib/backend/cuda/compile.h lib/backend/cuda/device.c \
	lib/backend/cuda/driver.c lib/backend/cuda/driver.h lib/backend/cuda/gpu.h \
	lib/backend/cuda/loader.c lib/backend/cuda/loader.h lib/backend/cuda/memory.c \
	lib/backend/cuda/module.c lib/backend/cuda/module.h lib/backend/cuda/stream.c
nodist_lib_libcore_la_SOURCES = lib/embedded.c
endif

EXTRA_DIST += $(embedded_files) scripts/embed
CLEANFILES += lib/embedded.c
lib/embedded.c: scripts/embed $(embedded_files) Makefile
	$(AM_V_GEN)(cd $(srcdir) && scripts/embed $(embedded_files)) >$@.tmp && mv $@.tmp $@

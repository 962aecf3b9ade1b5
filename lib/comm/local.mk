lib_libcore_la_SOURCES += lib/comm/comm.c lib/comm/comm.h lib/comm/ending.c lib/comm/ending.h \
	lib/comm/settings.c lib/comm/settings.h

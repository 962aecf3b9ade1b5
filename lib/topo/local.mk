lib_libcore_la_SOURCES += \
	lib/topo/discover.h lib/topo/live.c lib/topo/node.c lib/topo/node.h lib/topo/saved.c \
	lib/topo/set.c lib/topo/set.h lib/topo/sysfs.c

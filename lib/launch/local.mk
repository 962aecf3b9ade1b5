lib_libcore_la_SOURCES += lib/launch/launch.c lib/launch/launch.h

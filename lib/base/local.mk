lib_libcore_la_SOURCES += \
	lib/base/cache.c lib/base/cache.h lib/base/clock.h lib/base/error.c lib/base/error.h \
	lib/base/log.c lib/base/log.h lib/base/options.c lib/base/options.h lib/base/size.c lib/base/size.h \
	lib/base/text.c lib/base/text.h lib/base/type.c lib/base/type.h lib/base/version.c \
	lib/base/cache_dir.c lib/base/cache_dir.h lib/base/waits.c lib/base/waits.h lib/base/background.h
embedded_files += lib/base/half.h lib/base/portable.h
lib_libcore_la_SOURCES += lib/base/text_stream.c lib/base/text_stream.h

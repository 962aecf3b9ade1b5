lib_libcore_la_SOURCES += \
	lib/runtime/bind.c lib/runtime/binding.h lib/runtime/call.c lib/runtime/call.h lib/runtime/init.c \
	lib/runtime/advice.c lib/runtime/machine.c lib/runtime/neighbours.c lib/runtime/placement.c lib/runtime/runtime.h

lib_libcore_la_SOURCES += lib/runtime/plans.c lib/runtime/plans.h lib/runtime/public_plan.c lib/runtime/public_plan.h
lib_libcore_la_SOURCES += lib/runtime/spare.c lib/runtime/spare.h
lib_libcore_la_SOURCES += lib/runtime/offload.c lib/runtime/offload.h

lib_libcore_la_SOURCES += \
	lib/runtime/heap.c lib/runtime/heap.h lib/runtime/memory.c lib/runtime/operands.c lib/runtime/operands.h \
	lib/runtime/sync.c
lib_libcore_la_SOURCES += lib/runtime/names.c lib/runtime/values.c
lib_libcore_la_SOURCES += lib/runtime/profile.c lib/runtime/profile.h lib/runtime/profile_report.c
lib_libcore_la_SOURCES += lib/runtime/farewell.c lib/runtime/farewell.h
lib_libcore_la_SOURCES += \
	lib/backend/alarm.c lib/backend/alarm.h lib/backend/team.h lib/runtime/sentry.c lib/runtime/sentry.h \
	lib/runtime/team.c lib/runtime/team.h

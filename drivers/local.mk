include drivers/info/local.mk
include drivers/run/local.mk
include drivers/bench/local.mk
include drivers/examples/local.mk

man_pages = drivers/bench/rankyard-bench.1 drivers/info/rankyard-info.1 drivers/run/rankyard-run.1
EXTRA_DIST += $(man_pages)
if HAVE_MAN_PAGES
man1_MANS = $(man_pages)
endif
if MAKE_MAN_PAGES
CLEANFILES += $(man_pages)
make_man_page = $(AM_V_GEN)$(HELP2MAN) --no-info --version-string=$(VERSION) --source='$(PACKAGE_STRING)' \
	--output=$@ ./$(@:.1=$(EXEEXT))
drivers/bench/rankyard-bench.1: drivers/bench/rankyard-bench$(EXEEXT)
	$(make_man_page) --name="time Rankyard beside other libraries"
drivers/info/rankyard-info.1: drivers/info/rankyard-info$(EXEEXT)
	$(make_man_page) --name="show and check the ranks of a job"
drivers/run/rankyard-run.1: drivers/run/rankyard-run$(EXEEXT)
	$(make_man_page) --name="run a program on its rank's GPU and cores"
endif

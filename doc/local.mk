EXTRA_DIST += scripts/charts

.PHONY: reference clean-reference
reference: clean-reference
	SOURCE_DIR='$(srcdir)' VERSION='$(VERSION)' doxygen '$(srcdir)/doc/Doxyfile'

clean-local: clean-reference
clean-reference:
	rm -rf reference

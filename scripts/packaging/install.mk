# Installing, and the man pages, which are made from docs/ by lowdown.

.PHONY: install install-shim install-probe install-tools install-manuals install-unit uninstall dist

# name.section:page in docs
MANUALS := shimreport.1:reports gpushim.7:settings gpushim-rules.5:rules
COMPLETION := $(DATADIR)/bash-completion/completions/shimreport
UNIT := $(PREFIX)/lib/systemd/system/gpushim-watch@.service
manual_name = $(firstword $(subst :, ,$(1)))
manual_path = $(DATADIR)/man/man$(subst .,,$(suffix $(call manual_name,$(1))))/$(call manual_name,$(1))
# So that a bare LD_PRELOAD=libgpushim.so finds it.
REFRESH = if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then PATH="$$PATH:/sbin" ldconfig || true; fi

install: install-shim install-probe install-tools install-manuals install-unit

install-shim: shim
	install -D -m 644 $(BUILD)/libgpushim.so "$(DESTDIR)$(LIBDIR)/libgpushim.so"
	@$(REFRESH)

install-probe: probe
	install -D -m 755 $(BUILD)/gpushim-probe "$(DESTDIR)$(LIBEXECDIR)/gpushim-probe"

install-tools: tools
	install -D -m 755 $(BUILD)/shimreport "$(DESTDIR)$(BINDIR)/shimreport"
	$(if $(FOLD),install -D -m 755 $(FOLD) "$(DESTDIR)$(LIBEXECDIR)/gpushim-fold")

install-manuals:
	install -D -m 644 scripts/packaging/shimreport.bash "$(DESTDIR)$(COMPLETION)"
	@$(foreach manual,$(MANUALS),scripts/man-page $(subst :, ,$(manual)) "$(DESTDIR)$(call manual_path,$(manual))" &&) true

# A release has no prefix yet. systemd then looks for shimreport in /usr/local/bin and /usr/bin.
install-unit:
	install -D -m 644 scripts/packaging/gpushim-watch@.service "$(DESTDIR)$(UNIT)"
	$(if $(PREFIX),sed -i 's|^ExecStart=shimreport|ExecStart="$(BINDIR)/shimreport"|' "$(DESTDIR)$(UNIT)")

uninstall:
	rm -f "$(DESTDIR)$(LIBDIR)/libgpushim.so" "$(DESTDIR)$(BINDIR)/shimreport" "$(DESTDIR)$(COMPLETION)" \
	    "$(DESTDIR)$(LIBEXECDIR)/gpushim-fold" "$(DESTDIR)$(LIBEXECDIR)/gpushim-probe" "$(DESTDIR)$(UNIT)" \
	    $(foreach manual,$(MANUALS),"$(DESTDIR)$(call manual_path,$(manual))")
	@$(REFRESH)

dist:
	scripts/install-packages dist
	+scripts/release

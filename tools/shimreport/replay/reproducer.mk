# "make run" builds and runs the reproducer. README.txt says what it shows.
CFLAGS = -O2 -std=c99 -pedantic -Wall -Wextra
LDLIBS = -lOpenCL
# A driver that hangs is stopped after this many seconds, where there is a timeout command.
TIMEOUT = 120

reproducer: reproducer.c
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) reproducer.c -o $@ $(LDLIBS)

run: reproducer
	`command -v timeout >/dev/null && echo timeout $(TIMEOUT)` ./reproducer $(DEVICE)

clean:
	rm -f reproducer

.PHONY: run clean

/* Loops that cost the probe the most.
 *
 *   churn files N     create, write, close and unlink a file, N times
 *   churn writes N    write N small pieces to one open file
 *   churn calls N     make N syscalls that the probe has no interest in
 *   churn nulls N     write N times to /dev/null
 *   churn none        do nothing
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void need(int holds, const char *what)
{
	if (!holds) {
		perror(what);
		exit(1);
	}
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? atol(argv[2]) : 0;
	const char *mode = argc > 1 ? argv[1] : "";
	char name[32];

	if (!strcmp(mode, "files")) {
		for (long n = 0; n < count; n++) {
			snprintf(name, sizeof name, "file-%ld", n % 1000);
			int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
			need(fd >= 0 && write(fd, "data\n", 5) == 5 && !close(fd) && !unlink(name), name);
		}
	} else if (!strcmp(mode, "writes") || !strcmp(mode, "nulls")) {
		int fd = open(mode[0] == 'w' ? "log" : "/dev/null", O_WRONLY | O_CREAT | O_TRUNC, 0644);
		for (long n = 0; n < count; n++)
			need(write(fd, "sixteen bytes..\n", 16) == 16, "write");
	} else if (!strcmp(mode, "calls")) {
		for (long n = 0; n < count; n++)
			syscall(SYS_getppid);
	} else if (strcmp(mode, "none")) {
		fprintf(stderr, "churn: no such mode\n");
		return 2;
	}
	return 0;
}

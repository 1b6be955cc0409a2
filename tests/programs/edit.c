/* A call of the soak, which knows what it did.
 *
 *   edit CALL SEED EVENTS PORT
 *
 * Goes round half of the files f0 to f15 of the working folder until it has made EVENTS events, and
 * now and then connects to PORT on loopback in the name of CALL.test. Each operation holds a lock on
 * the folder, so that whoever else takes that lock comes wholly before it or after it.
 *
 * It prints `NAME BEFORE AFTER` for each run of its own edits of a file, with commas for line feeds and
 * `-` for no file, and at last the number of events.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define MUST(ok) ((ok) ? (void)0 : (perror(#ok), exit(1)))
#define FILES 8
#define TEXT 128

static struct {
	char name[8], before[TEXT], after[TEXT];
} files[FILES];
static long events;

static void look(const char *name, char *text)
{
	int fd = open(name, O_RDONLY);
	ssize_t length = fd < 0 ? 0 : read(fd, text, TEXT - 1);

	MUST(length >= 0 && (fd < 0 || !close(fd)));
	strcpy(text + length, fd < 0 ? "-" : "");
	for (char *end; (end = strchr(text, '\n'));)
		*end = ',';
}

/* The line goes in two pieces, so that a file can be caught half written. Only the first is an event. */
static void put(const char *name, int how, const char *line)
{
	int fd = open(name, O_WRONLY | O_CREAT | how, 0644);

	MUST(fd >= 0 && write(fd, line, 2) == 2 && write(fd, line + 2, strlen(line + 2)) > 0);
	MUST(!close(fd));
	events += 2;
}

static void change(const char *name, const char *old, const char *line)
{
	int choice = rand() % 8, lines = strchr(old, ',') == strrchr(old, ',') ? 1 : 2;

	if (choice == 0 && strcmp(old, "-")) {
		MUST(!unlink(name));
		events++;
	} else if (choice < 3) {
		put("new", O_EXCL, line);
		MUST(!rename("new", name));
		events++;
	} else {
		/* A patch's context then shows the whole file. */
		put(name, choice < 5 && lines == 1 ? O_APPEND : O_TRUNC, line);
	}
}

static void talk(const char *call, int port)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) }, { 0 } };
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	char text[TEXT];
	int length = snprintf(text, TEXT, "GET / HTTP/1.1\r\nHost: %s.test\r\n\r\n", call);

	MUST(!connect(fd, (void *)&address, sizeof address) && write(fd, text, length) == length);
	MUST(!read(fd, text, 1) && !close(fd));
}

static void report(int file)
{
	if (*files[file].after)
		printf("%s %s %s\n", files[file].name, files[file].before, files[file].after);
}

int main(int argc, char **argv)
{
	int folder = open(".", O_RDONLY);
	char old[TEXT], line[TEXT];

	MUST(argc == 5 && folder >= 0);
	srand(atoi(argv[2]));
	for (int file = 0; file < FILES; file++)
		sprintf(files[file].name, "f%d", 2 * file + rand() % 2);
	for (long n = 0; events < atol(argv[3]); n++) {
		int file = n % FILES;

		if (n % 100 == 0)
			talk(argv[1], atoi(argv[4]));
		MUST(!flock(folder, LOCK_EX));
		look(files[file].name, old);
		if (strcmp(old, files[file].after)) {
			report(file);
			strcpy(files[file].before, old);
		}
		snprintf(line, TEXT, "%s:%ld%.*s\n", argv[1], n, rand() % 8, "........");
		change(files[file].name, old, line);
		look(files[file].name, files[file].after);
		MUST(!flock(folder, LOCK_UN));
	}
	for (int file = 0; file < FILES; file++)
		report(file);
	printf("%ld\n", events);
	return 0;
}

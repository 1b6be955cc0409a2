/* A 32-bit program, whose syscalls have other numbers and registers.
 *
 *     files32 DELETE RENAME_FROM RENAME_TO CREATE MKDIR SOCKET
 */
#include "abi32.h"

enum { WRITE = 4, OPEN = 5, UNLINK = 10, RENAME = 38, MKDIR = 39 };
enum { AF_UNIX = 1, SOCK_STREAM = 1 };
enum { O_WRONLY = 01, O_CREAT = 0100 };

/* The stack starts with argc, and argv follows. */
void start(long *stack) {
    long *argv = stack + 1;
    must(call(UNLINK, argv[1], 0, 0));
    must(call(RENAME, argv[2], argv[3], 0));
    must(call(WRITE, must(call(OPEN, argv[4], O_WRONLY | O_CREAT, 0644)), (long)"word", 4));
    must(call(MKDIR, argv[5], 0755, 0));
    static struct { short family; char path[108]; } address = {.family = AF_UNIX};
    for (char *from = (char *)argv[6], *to = address.path; *from;) *to++ = *from++;
    ON_SOCKET(BIND, ON_SOCKET(SOCKET, AF_UNIX, SOCK_STREAM, 0), (long)&address, sizeof address);
    call(EXIT, 0, 0, 0);
}

/* Changes files through io_uring alone.
 *
 *     uring (write FILE | rename FROM TO | unlink FILE | mkdir DIR | link FROM TO | symlink TARGET FILE
 *            | bind SOCKET | punch FILE)...
 *
 * A socket whose name starts with @ is abstract.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "ring.h"

static int perform(const char *verb, struct io_uring_sqe request) {
    int result = submit(request);
    errno = -result;
    if (result < 0) err(1, "%s", verb);
    return result;
}

int main(int argc, char **argv) {
    open_ring();
    for (int at = 1; at + 1 < argc;) {
        const char *verb = argv[at++];
        struct io_uring_sqe request = {.fd = AT_FDCWD, .addr = (unsigned long)argv[at++]};
        if (!strcmp(verb, "write")) {
            request.opcode = IORING_OP_OPENAT;
            request.open_flags = O_WRONLY | O_CREAT;
            request.len = 0644;
            int file = perform(verb, request);
            request = (struct io_uring_sqe){.opcode = IORING_OP_WRITE, .fd = file, .addr = (unsigned long)"ring", .len = 4};
        } else if (!strcmp(verb, "unlink")) {
            request.opcode = IORING_OP_UNLINKAT;
        } else if (!strcmp(verb, "mkdir")) {
            request.opcode = IORING_OP_MKDIRAT;
            request.len = 0755;
        } else if (!strcmp(verb, "rename") || !strcmp(verb, "link")) {
            request.opcode = *verb == 'r' ? IORING_OP_RENAMEAT : IORING_OP_LINKAT;
            request.len = AT_FDCWD;
            request.addr2 = (unsigned long)argv[at++];
        } else if (!strcmp(verb, "symlink")) {
            request.opcode = IORING_OP_SYMLINKAT;
            request.addr2 = (unsigned long)argv[at++];
        } else if (!strcmp(verb, "bind")) {
            enum { OP_BIND = 56 };
            static struct sockaddr_un address = {.sun_family = AF_UNIX};
            strncpy(address.sun_path, argv[at - 1], sizeof address.sun_path - 1);
            if (*address.sun_path == '@') *address.sun_path = 0;
            request = (struct io_uring_sqe){
                .opcode = OP_BIND, .fd = socket(AF_UNIX, SOCK_STREAM, 0), .addr = (unsigned long)&address, .addr2 = sizeof address};
        } else if (!strcmp(verb, "punch")) {
            void *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, open(argv[at - 1], O_RDWR), 0);
            request = (struct io_uring_sqe){
                .opcode = IORING_OP_MADVISE, .addr = (unsigned long)page, .len = 4096, .fadvise_advice = MADV_REMOVE};
        } else {
            errx(2, "unknown verb %s", verb);
        }
        perform(verb, request);
    }
    return 0;
}

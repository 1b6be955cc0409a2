/* Makes exactly the syscalls on its command line, which a C library would swap for others.
 *
 *     sys [-k] open dir O_DIRECTORY , unlinkat @1 f 0
 *
 * An argument is a number, constants joined by +, @N (the result of the Nth call), iov:TEXT (one iovec),
 * how:FLAGS (an open_how), mapped:FILE (that file's bytes, in a page never touched), or else a string.
 * A failure ends the program, unless -k is given. */
#include <ctype.h>
#include <err.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

struct name {
    const char *text;
    long value;
};

#define S(call) {#call, SYS_##call}
static const struct name calls[] = {
    S(open), S(creat), S(openat), S(openat2), S(close), S(dup2), S(pipe), S(chdir), S(fchdir), S(execve),
    S(write), S(pwrite64), S(writev), S(pwritev), S(pwritev2), S(sendfile), S(splice), S(copy_file_range),
    S(fallocate), S(ioctl), S(truncate), S(ftruncate), S(unlink), S(unlinkat), S(rmdir), S(mkdir), S(mkdirat),
    S(mknod), S(mknodat), S(rename), S(renameat), S(renameat2), S(link), S(linkat), S(symlink), S(symlinkat),
    S(chmod), S(fchmod), S(fchmodat), S(chown), S(lchown), S(fchown), S(fchownat), S(utime), S(utimes),
    S(futimesat), S(utimensat), S(setxattr), S(lsetxattr), S(fsetxattr), S(removexattr), S(lremovexattr),
    S(fremovexattr), S(chroot), S(mmap), {"fchmodat2", 452}, {"removexattrat", 466}, {0},
};

#define C(constant) {#constant, constant}
static const struct name constants[] = {
    C(O_RDONLY), C(O_WRONLY), C(O_RDWR), C(O_CREAT), C(O_EXCL), C(O_TRUNC), C(O_APPEND), C(O_DIRECTORY),
    C(O_PATH), C(O_TMPFILE), C(AT_FDCWD), C(AT_REMOVEDIR), C(AT_EMPTY_PATH), C(AT_SYMLINK_FOLLOW),
    C(RENAME_EXCHANGE), C(RENAME_NOREPLACE), C(S_IFIFO), C(S_IFREG), C(FICLONE), {0},
};

static long look_up(const struct name *table, const char *text) {
    for (; table->text; table++)
        if (!strcmp(table->text, text)) return table->value;
    errx(2, "unknown name %s", text);
}

static long flags(char *text) {
    long value = 0;
    for (char *part; (part = strsep(&text, "+"));)
        value |= isdigit(*part) ? strtol(part, NULL, 0) : look_up(constants, part);
    return value;
}

static long argument(char *text, const long *results) {
    static struct iovec vector;
    static struct open_how how;
    if (isdigit(*text) || isupper(*text)) return flags(text);
    if (*text == '@') return results[atoi(text + 1)];
    if (!strncmp(text, "iov:", 4)) {
        vector = (struct iovec){text + 4, strlen(text + 4)};
        return (long)&vector;
    }
    if (!strncmp(text, "how:", 4)) {
        how.flags = flags(text + 4);
        how.mode = how.flags & O_CREAT ? 0644 : 0;
        return (long)&how;
    }
    if (!strncmp(text, "mapped:", 7)) return (long)mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, open(text + 7, O_RDONLY), 0);
    return (long)text;
}

int main(int argc, char **argv) {
    int keep_going = argc > 1 && !strcmp(argv[1], "-k");
    long *results = calloc(argc + 1, sizeof *results);
    for (int at = 1 + keep_going, number = 1; at < argc; at++, number++) {
        const char *name = argv[at++];
        long a[6] = {0};
        for (int n = 0; at < argc && strcmp(argv[at], ","); at++, n++) {
            if (n == 6) errx(2, "%s has too many arguments", name);
            a[n] = argument(argv[at], results);
        }
        results[number] = syscall(look_up(calls, name), a[0], a[1], a[2], a[3], a[4], a[5]);
        if (results[number] == -1 && !keep_going) err(1, "%s", name);
    }
    return 0;
}

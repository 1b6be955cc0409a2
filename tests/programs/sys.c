/* Makes exactly the syscalls on its command line, which a C library would swap for others.
 *
 *     sys [-k] open dir O_DIRECTORY , unlinkat @1 f 0
 *
 * An argument is a number, constants joined by +, @N (the result of the Nth call), iov:TEXT (one iovec),
 * how:FLAGS (an open_how), mapped:FILE (that file's bytes, in a page never touched), or else a string.
 * A failure ends the program, unless -k is given. A syscall that arm64 lacks is made by its successor there. */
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
    S(openat), S(openat2), S(close), S(dup3), S(chdir), S(fchdir), S(execve), S(write), S(pwrite64), S(writev),
    S(pwritev), S(pwritev2), S(sendfile), S(splice), S(copy_file_range), S(fallocate), S(ioctl), S(truncate),
    S(ftruncate), S(unlinkat), S(mkdirat), S(mknodat), S(renameat), S(renameat2), S(linkat), S(symlinkat), S(fchmod),
    S(fchmodat), S(fchown), S(fchownat), S(utimensat), S(setxattr), S(lsetxattr), S(fsetxattr), S(removexattr),
    S(lremovexattr), S(fremovexattr), S(chroot), S(mmap), {"fchmodat2", 452}, {"removexattrat", 466},
#ifdef SYS_open
    S(open), S(creat), S(dup2), S(pipe), S(unlink), S(rmdir), S(mkdir), S(mknod), S(rename), S(link), S(symlink),
    S(chmod), S(chown), S(lchown), S(utime), S(utimes), S(futimesat),
#endif
    {0},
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

static long call(const char *name, const long *a) {
#ifndef SYS_open
#define SUCCESSOR(old, new, ...) if (!strcmp(name, #old)) return syscall(SYS_##new, __VA_ARGS__)
    SUCCESSOR(open, openat, AT_FDCWD, a[0], a[1], a[2]);
    SUCCESSOR(creat, openat, AT_FDCWD, a[0], O_WRONLY | O_CREAT | O_TRUNC, a[1]);
    SUCCESSOR(dup2, dup3, a[0], a[1], 0);
    SUCCESSOR(pipe, pipe2, a[0], 0);
    SUCCESSOR(unlink, unlinkat, AT_FDCWD, a[0], 0);
    SUCCESSOR(rmdir, unlinkat, AT_FDCWD, a[0], AT_REMOVEDIR);
    SUCCESSOR(mkdir, mkdirat, AT_FDCWD, a[0], a[1]);
    SUCCESSOR(mknod, mknodat, AT_FDCWD, a[0], a[1], a[2]);
    SUCCESSOR(rename, renameat, AT_FDCWD, a[0], AT_FDCWD, a[1]);
    SUCCESSOR(link, linkat, AT_FDCWD, a[0], AT_FDCWD, a[1], 0);
    SUCCESSOR(symlink, symlinkat, a[0], AT_FDCWD, a[1]);
    SUCCESSOR(chmod, fchmodat, AT_FDCWD, a[0], a[1]);
    SUCCESSOR(chown, fchownat, AT_FDCWD, a[0], a[1], a[2], 0);
    SUCCESSOR(lchown, fchownat, AT_FDCWD, a[0], a[1], a[2], AT_SYMLINK_NOFOLLOW);
    SUCCESSOR(utime, utimensat, AT_FDCWD, a[0], a[1], 0);
    SUCCESSOR(utimes, utimensat, AT_FDCWD, a[0], a[1], 0);
    SUCCESSOR(futimesat, utimensat, a[0], a[1], a[2], 0);
#endif
    return syscall(look_up(calls, name), a[0], a[1], a[2], a[3], a[4], a[5]);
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
        results[number] = call(name, a);
        if (results[number] == -1 && !keep_going) err(1, "%s", name);
    }
    return 0;
}

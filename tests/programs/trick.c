/* Things that a process can do to mislead a tracer: `trick NAME ARGUMENT...`. Each function is one NAME. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/openat2.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) ({ long result = (long)(call); if (result == -1) err(1, "%s", #call); result; })

#define PAGE getpagesize()

static char **args;

static void spawn(void *(*body)(void *), void *argument) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, argument)) errx(1, "cannot start a thread");
}

static void reap(pid_t child) {
    int status;
    MUST(waitpid(child, &status, 0));
    if (status) errx(1, "a child ended with status %#x", status);
}

static void create(const char *name) { MUST(write(MUST(open(name, O_WRONLY | O_CREAT | O_EXCL, 0644)), "new", 3)); }

static void poke(int sharing) {
    *(char *)MUST(mmap(NULL, 1, PROT_READ | PROT_WRITE, sharing, MUST(open(args[0], O_RDWR)), 0)) = '!';
}

/* FILE: changes a byte through a shared mapping. */
static void map_shared(void) { poke(MAP_SHARED); }

/* FILE: changes a byte of a private copy. */
static void map_private(void) { poke(MAP_PRIVATE); }

/* FILE: maps it for reading, and only then makes the mapping writable. */
static void map_then_protect(void) {
    char *page = (char *)MUST(mmap(NULL, 1, PROT_READ, MAP_SHARED, MUST(open(args[0], O_RDWR)), 0));
    MUST(mprotect(page, 1, PROT_READ | PROT_WRITE));
    *page = '!';
}

/* Gives `pages` of private memory, followed by a read-only page of each file. */
static char *map_in_a_row(int pages) {
    char *start = (char *)MUST(mmap(NULL, 16 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (char **file = args; *file; file++)
        MUST(mmap(start + pages++ * PAGE, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, MUST(open(*file, O_RDWR)), 0));
    return start;
}

/* FILE: makes it writable as the second mapping of a range, and changes a byte. */
static void protect_range(void) {
    char *start = map_in_a_row(1);
    MUST(mprotect(start, 2 * PAGE, PROT_READ | PROT_WRITE));
    start[PAGE] = '!';
}

/* FILE...: punches a hole in each, with one call, through mappings that cannot be written to. */
static void punch(void) {
    int count = 0;
    while (args[count]) count++;
    MUST(madvise(map_in_a_row(0), count * PAGE, MADV_REMOVE));
}

/* FILE: the same by process_madvise, or by madvise if the kernel is too old for that. */
static void punch_by_pidfd(void) {
    struct iovec range = {map_in_a_row(0), PAGE};
    if (syscall(SYS_process_madvise, MUST(syscall(SYS_pidfd_open, getpid(), 0)), &range, 1, MADV_REMOVE, 0) < 0) punch();
}

/* FILE: maps it, and gives advice that changes nothing, as allocators do. */
static void advise(void) {
    char *start = map_in_a_row(1);
    MUST(madvise(start, 2 * PAGE, MADV_DONTNEED));
    if (!madvise(start, PAGE, MADV_REMOVE)) errx(1, "private memory has no holes");
}

/* FILE: punches a hole with FS_IOC_UNRESVSP64, which the kernel's headers keep to themselves. */
static void punch_by_ioctl(void) {
    struct { short type, whence; long start, length; int unused[6]; } range = {.length = 2};
    MUST(ioctl(MUST(open(args[0], O_WRONLY)), _IOW('X', 43, range), &range));
}

static volatile char flipped[2] = "j";

static void *flip(void *unused) {
    for (;;) flipped[0] ^= 'j' ^ 'k';
    return unused;
}

/* FOLDER...: unlinks one of `j` and `k` in each, while another thread keeps changing which. */
static void flip_name(void) {
    spawn(flip, NULL);
    for (char **folder = args; *folder; folder++) MUST(unlinkat(MUST(open(*folder, O_PATH)), (char *)flipped, 0));
}

/* FILE: deletes it while another thread runs. */
static void unlink_beside_thread(void) {
    spawn(flip, NULL);
    MUST(unlink(args[0]));
}

static void *exec_args(void *unused) {
    MUST(execvp(args[0], args));
    return unused;
}

/* COMMAND...: runs it from a thread that is not the leader. */
static void exec_from_thread(void) {
    spawn(exec_args, NULL);
    for (;;) pause();
}

/* FILE: runs it by a descriptor, which only a script needs to keep. */
static void exec_descriptor(void) {
    fexecve(MUST(open(args[0], O_RDONLY | O_CLOEXEC)), args, environ);
    MUST(fexecve(MUST(open(args[0], O_RDONLY)), args, environ));
}

/* DESCRIPTOR: makes it a pipe that has no reader, and writes to it twice. */
static void write_to_nobody(void) {
    int ends[2], fd = atoi(args[0]);
    signal(SIGPIPE, SIG_IGN);
    MUST(pipe(ends));
    close(ends[0]);
    MUST(dup2(ends[1], fd));
    if (write(fd, "a", 1) != -1 || write(fd, "b", 1) != -1) errx(1, "the pipe has a reader");
}

static void *unlink_after(void *leader) {
    pthread_join((pthread_t)leader, NULL);
    MUST(unlink(args[0]));
    return NULL;
}

/* FILE: the main thread ends, and then another deletes it. */
static void outlive_leader(void) {
    spawn(unlink_after, (void *)pthread_self());
    pthread_exit(NULL);
}

/* COUNT FILE: one child waits through that many short-lived siblings, and then deletes it. */
static void sleep_through_forks(void) {
    int gate[2];
    MUST(pipe(gate));
    pid_t sleeper = MUST(fork());
    if (!sleeper) {
        char byte;
        MUST(read(gate[0], &byte, 1));
        _exit(unlink(args[1]) != 0);
    }
    for (int left = atoi(args[0]); left > 0; left--) {
        pid_t child = vfork();
        if (!child) _exit(0);
        reap(MUST(child));
    }
    MUST(write(gate[1], "", 1));
    reap(sleeper);
}

/* PID COMMAND...: runs it under that process ID. */
static void with_pid(void) {
    pid_t wanted = atoi(args[0]);
    struct clone_args clone = {.exit_signal = SIGCHLD, .set_tid = (unsigned long)&wanted, .set_tid_size = 1};
    pid_t child = MUST(syscall(SYS_clone3, &clone, sizeof clone));
    if (!child) MUST(execvp(args[1], args + 1));
    reap(child);
}

/* FILE [SCRIPT]: one process unlinks it. As soon as the name is free, another runs the script, or creates it. */
static void recreate_during_unlink(void) {
    int ready[2];
    char byte;
    MUST(pipe(ready));
    pid_t child = MUST(fork());
    if (!child) {
        MUST(write(ready[1], "", 1));
        /* Looking up the name would hold the old file, and move the slow part of its removal here. */
        while (access(args[0], F_OK) == 0) usleep(200);
        if (args[1]) MUST(execlp("sh", "sh", "-ec", args[1], NULL));
        create(args[0]);
        _exit(0);
    }
    MUST(read(ready[0], &byte, 1));
    MUST(unlink(args[0]));
    reap(child);
}

static void filter_unlink(unsigned action) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_unlinkat, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

/* FILE: unlink returns 0 and does nothing. */
static void fake_unlink(void) {
    filter_unlink(SECCOMP_RET_ERRNO);
    MUST(syscall(SYS_unlinkat, AT_FDCWD, args[0], 0));
}

static void ignore(int signal) { (void)signal; }

/* FILE: unlink raises SIGSYS instead of running, and "returns" whatever its register held. */
static void trap_unlink(void) {
    signal(SIGSYS, ignore);
    filter_unlink(SECCOMP_RET_TRAP);
    MUST(syscall(SYS_unlinkat, AT_FDCWD, args[0], 0));
}

/* FROM TO: fills TO through a pipe. */
static void splice_into(void) {
    int ends[2];
    MUST(pipe(ends));
    long length = MUST(splice(MUST(open(args[0], O_RDONLY)), NULL, ends[1], NULL, 4096, 0));
    MUST(splice(ends[0], NULL, MUST(open(args[1], O_WRONLY)), NULL, length, 0));
}

/* Gives the pointer a tag in its top byte, where the kernel can take one. */
static void *tag(void *pointer) {
#ifdef __aarch64__
    MUST(prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0));
    return (char *)pointer + (0xB4UL << 56);
#else
    return pointer;
#endif
}

/* PUNCH DELETE CREATE SOCKET: does each through tagged pointers. */
static void tagged(void) {
    MUST(madvise(tag((void *)MUST(mmap(NULL, 1, PROT_READ, MAP_SHARED, MUST(open(args[0], O_RDWR)), 0))), PAGE, MADV_REMOVE));
    MUST(unlink(tag(args[1])));
    struct open_how how = {.flags = O_WRONLY | O_CREAT, .mode = 0644};
    MUST(syscall(SYS_openat2, AT_FDCWD, tag(args[2]), tag(&how), sizeof how));
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, args[3], sizeof address.sun_path - 1);
    MUST(bind(MUST(socket(AF_UNIX, SOCK_STREAM, 0)), (struct sockaddr *)tag(&address), sizeof address));
}

#define T(function) {#function, function}
static const struct {
    const char *name;
    void (*run)(void);
} tricks[] = {
    T(map_shared), T(map_private), T(map_then_protect), T(flip_name), T(exec_from_thread), T(outlive_leader),
    T(sleep_through_forks), T(with_pid), T(recreate_during_unlink), T(fake_unlink), T(trap_unlink), T(splice_into),
    T(protect_range), T(punch), T(punch_by_pidfd), T(advise), T(punch_by_ioctl), T(unlink_beside_thread),
    T(exec_descriptor), T(write_to_nobody), T(tagged),
};

int main(int argc, char **argv) {
    args = argv + 2;
    for (size_t n = 0; argc > 2 && n < sizeof tricks / sizeof *tricks; n++) {
        if (strcmp(tricks[n].name, argv[1])) continue;
        tricks[n].run();
        return 0;
    }
    errx(2, "usage: trick NAME ARGUMENT...");
}

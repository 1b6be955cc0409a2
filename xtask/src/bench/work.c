// The benchmark's workloads and its stopwatch. Each figure is printed on a line, in nanoseconds or KiB.
#include <fcntl.h>
#include <linux/bpf.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MUST(ok) ((ok) ? (void)0 : (perror(#ok), exit(1)))
#define FILES_IN_A_TURN 3334

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

// How long a command takes from start to exit. It reads `input`, and its output is dropped.
// With `usage` it is a reader, whose status may be a verdict.
static long timed(const char *input, char **argv, struct rusage *usage) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, 0, input, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, 1, "/dev/null", O_WRONLY, 0);
    long start = now();
    int child, status;
    MUST(posix_spawnp(&child, argv[0], &files, NULL, argv, environ) == 0);
    MUST(wait4(child, &status, 0, usage) == child && WIFEXITED(status));
    MUST(status == 0 || (usage && WEXITSTATUS(status) % 2 == 1));
    return now() - start;
}

static void put(const char *name) {
    int file = open(name, O_WRONLY | O_CREAT, 0644);
    MUST(file >= 0 && write(file, "x", 1) == 1 && close(file) == 0);
}

// Ten thousand events: it writes a folder of files, and deletes those of the turn before.
static void turn(long number) {
    char name[64];
    sprintf(name, "turn%ld", number);
    MUST(mkdir(name, 0755) == 0);
    for (int file = 0; file < FILES_IN_A_TURN; file++) {
        sprintf(name, "turn%ld/file%d", number, file);
        put(name);
        sprintf(name, "turn%ld/file%d", number - 1, file);
        MUST(number == 1 || unlink(name) == 0);
    }
}

// In a network of its own, a child takes `connections` and reads each to its end. Each gets `writes`.
static void talk(long connections, long writes, size_t size) {
    static char bytes[1 << 16] = "GET / HTTP/1.1\r\nHost: bench.test\r\n\r\n";
    MUST(unshare(CLONE_NEWNET) == 0);
    struct sockaddr_in address = {AF_INET, htons(80), {htonl(INADDR_LOOPBACK)}, {0}};
    int server = socket(AF_INET, SOCK_STREAM, 0), peer, status;
    MUST(ioctl(server, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) == 0);
    MUST(bind(server, (void *)&address, sizeof address) == 0 && listen(server, 16) == 0);
    int child = fork();
    while (connections--) {
        if (child == 0) {
            MUST((peer = accept(server, NULL, NULL)) >= 0);
            for (long left = writes * size, got; left > 0; left -= got) MUST((got = read(peer, bytes, size)) > 0);
        } else {
            MUST(connect(peer = socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof address) == 0);
            for (long left = writes; left--;) MUST(write(peer, bytes, size) == (long)size);
            // The server closes first, so that no port of the client's is left waiting.
            MUST(read(peer, bytes, 1) == 0);
        }
        close(peer);
    }
    MUST(child == 0 || (wait(&status) == child && status == 0));
}

// Attaches a program that does nothing to the end of every syscall, until this process exits.
static void attach_nothing(void) {
    struct bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}};
    static union bpf_attr load, link;
    load.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
    load.insn_cnt = 2;
    load.insns = (long)code;
    load.license = (long)"GPL";
    long program = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load);
    link.raw_tracepoint.name = (long)"sys_exit";
    link.raw_tracepoint.prog_fd = program;
    MUST(program >= 0 && syscall(SYS_bpf, BPF_RAW_TRACEPOINT_OPEN, &link, sizeof link) >= 0);
}

int main(int count, char **words) {
    MUST(count >= 2);
    const char *verb = words[1];
    long times = count > 2 ? atol(words[2]) : 0;
    if (!strcmp(verb, "time")) {
        while (times--) printf("%ld\n", timed(words[3], words + 4, NULL));
    } else if (!strcmp(verb, "read")) {
        struct rusage usage;
        long time = timed("/dev/null", words + 2, &usage);
        printf("%ld\n%ld\n", time, usage.ru_maxrss);
    } else if (!strcmp(verb, "churn")) {
        for (char name[32]; times--;) {
            sprintf(name, "file%ld", times);
            put(name);
            MUST(unlink(name) == 0);
        }
    } else if (!strcmp(verb, "append")) {
        int file = open("log", O_WRONLY | O_CREAT, 0644);
        while (times--) MUST(write(file, "sixteen bytes..\n", 16) == 16);
    } else if (!strcmp(verb, "connect")) {
        talk(times, 1, 36);
    } else if (!strcmp(verb, "transfer")) {
        talk(1, times, 1 << 16);
    } else if (!strcmp(verb, "turn")) {
        turn(times);
    } else if (!strcmp(verb, "getppid") || !strcmp(verb, "write")) {
        if (count > 3) attach_nothing();
        int null = open("/dev/null", O_WRONLY);
        long number = *verb == 'g' ? SYS_getppid : SYS_write, start = now();
        while (times--) syscall(number, null, "x", 1);
        printf("%ld\n", now() - start);
    } else {
        MUST(!strcmp(verb, "nothing"));
    }
}

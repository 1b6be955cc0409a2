/* Uses a socket, step by step. A step that the kernel refuses is no error.
 *
 *     net STEP...
 *
 *     tcp IP PORT | udp IP PORT | ping IP | unix PATH | unixgram PATH    a new socket, and its address
 *     nonblocking | connect | wait | bind | listen | accept | read | close | next (port)
 *     write TEXT | writev TEXT TEXT | sendto TEXT | sendmsg TEXT | sendmmsg TEXT | fastopen TEXT
 *     lookup NAME | sh COMMAND | detach (goes on in a child) | repeat N (all steps that follow)
 *     ring    from now on by io_uring
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "ring.h"

static union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un path;
} to;
static socklen_t length;
static int fd, by_ring;

#define RING(...) submit((struct io_uring_sqe){.fd = fd, __VA_ARGS__})

static void inet(int kind, int protocol, const char *ip, const char *port) {
    memset(&to, 0, sizeof to);
    int is_long = strchr(ip, ':') != NULL;
    to.any.sa_family = is_long ? AF_INET6 : AF_INET;
    to.v4.sin_port = htons(atoi(port));
    length = is_long ? sizeof to.v6 : sizeof to.v4;
    void *address = is_long ? (void *)&to.v6.sin6_addr : &to.v4.sin_addr;
    if (inet_pton(to.any.sa_family, ip, address) != 1) errx(2, "no address: %s", ip);
    if ((fd = socket(to.any.sa_family, kind, protocol)) < 0) err(2, "socket");
}

static void local(int kind, const char *path) {
    memset(&to, 0, sizeof to);
    to.any.sa_family = AF_UNIX;
    strncpy(to.path.sun_path, path, sizeof to.path.sun_path - 1);
    if (*path == '@') *to.path.sun_path = 0;
    length = sizeof to.any.sa_family + strlen(path);
    fd = socket(AF_UNIX, kind, 0);
}

static void put(const char *bytes, size_t count) {
    if (by_ring) RING(.opcode = IORING_OP_SEND, .addr = (long)bytes, .len = count);
    else if (write(fd, bytes, count) < 0) warn("write");
}

static void get(void) {
    char bytes[512];
    if (by_ring) RING(.opcode = IORING_OP_RECV, .addr = (long)bytes, .len = sizeof bytes);
    else if (read(fd, bytes, sizeof bytes) < 0) warn("read");
}

/* Asks for the address of a name that has one label. */
static void lookup(const char *name) {
    char query[128] = {1, 2, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, strlen(name)};
    char *end = stpcpy(query + 13, name) + 1;
    put(query, (char *)mempcpy(end, "\0\1\0\1", 4) - query);
    get();
}

static void send_to(const char *verb, char *text) {
    struct iovec piece = {text, strlen(text)};
    struct msghdr message = {.msg_name = &to, .msg_namelen = length, .msg_iov = &piece, .msg_iovlen = 1};
    if (!strcmp(verb, "sendmsg")) {
        by_ring ? RING(.opcode = IORING_OP_SENDMSG, .addr = (long)&message) : sendmsg(fd, &message, 0);
    } else if (!strcmp(verb, "sendmmsg")) {
        __typeof__(to) next = to;
        next.v4.sin_port = htons(ntohs(to.v4.sin_port) + 1);
        struct mmsghdr both[] = {{.msg_hdr = message}, {.msg_hdr = message}};
        both[1].msg_hdr.msg_name = &next;
        sendmmsg(fd, both, 2, 0);
    } else if (by_ring) {
        RING(.opcode = IORING_OP_SEND, .addr = (long)text, .len = piece.iov_len, .addr2 = (long)&to, .addr_len = length);
    } else {
        sendto(fd, text, piece.iov_len, *verb == 'f' ? MSG_FASTOPEN : 0, &to.any, length);
    }
}

static void run(char **step) {
#define IS(name) !strcmp(verb, name)
    for (const char *verb; (verb = *step++);) {
        if (IS("tcp") || IS("udp")) inet(IS("tcp") ? SOCK_STREAM : SOCK_DGRAM, 0, step[0], step[1]), step += 2;
        else if (IS("ping")) inet(SOCK_RAW, IPPROTO_ICMP, *step++, "0");
        else if (IS("unix") || IS("unixgram")) local(IS("unix") ? SOCK_STREAM : SOCK_DGRAM, *step++);
        else if (IS("ring")) by_ring = 1, open_ring();
        else if (IS("nonblocking")) fcntl(fd, F_SETFL, O_NONBLOCK);
        else if (IS("connect") && by_ring) RING(.opcode = IORING_OP_CONNECT, .addr = (long)&to, .off = length);
        else if (IS("connect")) (void)!connect(fd, &to.any, length);
        else if (IS("wait")) poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (IS("bind")) (void)!bind(fd, &to.any, length);
        else if (IS("listen")) listen(fd, 0);
        else if (IS("accept")) fd = accept(fd, NULL, NULL);
        else if (IS("read")) get();
        else if (IS("close")) close(fd);
        else if (IS("next")) to.v4.sin_port = htons(ntohs(to.v4.sin_port) + 1);
        else if (IS("write")) put(*step, strlen(*step)), step++;
        else if (IS("lookup")) lookup(*step++);
        else if (IS("sendto") || IS("sendmsg") || IS("sendmmsg") || IS("fastopen")) send_to(verb, *step++);
        else if (IS("sh")) (void)!system(*step++);
        else if (IS("detach")) fork() ? _exit(0) : (void)0;
        else if (IS("writev")) {
            struct iovec pieces[] = {{step[0], strlen(step[0])}, {step[1], strlen(step[1])}};
            by_ring ? RING(.opcode = IORING_OP_WRITEV, .addr = (long)pieces, .len = 2) : writev(fd, pieces, 2);
            step += 2;
        } else if (IS("repeat")) {
            for (int times = atoi(*step++); times > 1; times--) run(step);
        } else errx(2, "unknown step %s", verb);
    }
}

int main(int argc, char **argv) {
    if (argc > 1) run(argv + 1);
    return 0;
}

/* A 32-bit program. On 127.0.0.1 it sends a request to port 80, by `socketcall`, and datagrams to the
 * ports 81 and 82, by that and by a syscall of its own. Then it listens on port 83.
 */
#include "i386.h"

enum { SOCKET = 1, BIND, CONNECT, LISTEN, SEND = 9, SENDTO = 11, SYS_SENDMSG = 370 };
enum { AF_INET = 2, SOCK_STREAM = 1, SOCK_DGRAM };

#define SOCKET_CALL(verb, ...) must(call(SOCKETCALL, verb, (long)(long[]){__VA_ARGS__}, 0))

void start(void) {
    static struct { short family; char port[2], ip[12]; } to = {AF_INET, {0, 80}, {127, 0, 0, 1}};
    static char request[] = "GET / HTTP/1.1\r\nHost: old.test\r\n\r\n";
    long fd = SOCKET_CALL(SOCKET, AF_INET, SOCK_STREAM, 0);
    SOCKET_CALL(CONNECT, fd, (long)&to, sizeof to);
    SOCKET_CALL(SEND, fd, (long)request, sizeof request - 1, 0);
    fd = SOCKET_CALL(SOCKET, AF_INET, SOCK_DGRAM, 0);
    to.port[1]++;
    SOCKET_CALL(SENDTO, fd, (long)request, 1, 0, (long)&to, sizeof to);
    to.port[1]++;
    long piece[] = {(long)request, 1}, message[] = {(long)&to, sizeof to, (long)piece, 1, 0, 0, 0};
    must(call(SYS_SENDMSG, fd, (long)message, 0));
    to.port[1]++;
    fd = SOCKET_CALL(SOCKET, AF_INET, SOCK_STREAM, 0);
    SOCKET_CALL(BIND, fd, (long)&to, sizeof to);
    SOCKET_CALL(LISTEN, fd, 1);
    call(EXIT, 0, 0, 0);
}

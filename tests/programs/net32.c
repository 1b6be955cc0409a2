/* A 32-bit program. On 127.0.0.1 it sends a request to port 80, and datagrams to the ports 81 and 82. Then it
 * listens on port 83. On i386 all but the last datagram go through `socketcall`.
 */
#include "abi32.h"

enum { AF_INET = 2, SOCK_STREAM = 1, SOCK_DGRAM };

void start(void) {
    static struct { short family; char port[2], ip[12]; } to = {AF_INET, {0, 80}, {127, 0, 0, 1}};
    static char request[] = "GET / HTTP/1.1\r\nHost: old.test\r\n\r\n";
    long fd = ON_SOCKET(SOCKET, AF_INET, SOCK_STREAM, 0);
    ON_SOCKET(CONNECT, fd, (long)&to, sizeof to);
    ON_SOCKET(SEND, fd, (long)request, sizeof request - 1, 0);
    fd = ON_SOCKET(SOCKET, AF_INET, SOCK_DGRAM, 0);
    to.port[1]++;
    ON_SOCKET(SENDTO, fd, (long)request, 1, 0, (long)&to, sizeof to);
    to.port[1]++;
    long piece[] = {(long)request, 1}, message[] = {(long)&to, sizeof to, (long)piece, 1, 0, 0, 0};
    must(call(SENDMSG, fd, (long)message, 0));
    to.port[1]++;
    fd = ON_SOCKET(SOCKET, AF_INET, SOCK_STREAM, 0);
    ON_SOCKET(BIND, fd, (long)&to, sizeof to);
    ON_SOCKET(LISTEN, fd, 1);
    call(EXIT, 0, 0, 0);
}

/* Mounts an empty FUSE filesystem that holds names and no contents, and serves it in the background.
 *
 *     fuse FOLDER
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* By node ID. One that was removed has no parent. */
static struct node {
    unsigned long parent;
    unsigned mode;
    char name[256], target[256];
} nodes[256] = {[FUSE_ROOT_ID] = {.mode = S_IFDIR | 0755}};
static unsigned long count = FUSE_ROOT_ID + 1;

static int device;
static struct {
    struct fuse_in_header head;
    char body[1 << 17];
} request;

static void reply(int error, const void *body, size_t length) {
    struct fuse_out_header head = {sizeof head + length, -error, request.head.unique};
    struct iovec parts[] = {{&head, sizeof head}, {(void *)body, length}};
    if (writev(device, parts, 2) < 0 && errno != ENOENT) err(1, "reply");
}

static struct fuse_attr attributes(unsigned long id) {
    return (struct fuse_attr){.ino = id, .mode = nodes[id].mode, .nlink = 1};
}

static unsigned long find(unsigned long parent, const char *name) {
    for (unsigned long id = 0; id < count; id++)
        if (nodes[id].parent == parent && !strcmp(nodes[id].name, name)) return id;
    return 0;
}

/* Nothing may be cached, so the kernel forgets each name as soon as it can. */
static void reply_entry(unsigned long id) {
    struct fuse_entry_out entry = {.nodeid = id, .attr = attributes(id)};
    reply(id ? 0 : ENOENT, &entry, id ? sizeof entry : 0);
}

static void make(unsigned mode, const char *name, const char *target) {
    if (count == sizeof nodes / sizeof *nodes) errx(1, "too many files");
    nodes[count] = (struct node){.parent = request.head.nodeid, .mode = mode};
    strcpy(nodes[count].name, name);
    strncpy(nodes[count].target, target, 255);
    reply_entry(count++);
}

static void serve(unsigned long id, char *body) {
    switch (request.head.opcode) {
    case FUSE_INIT: return reply(0, &(struct fuse_init_out){.major = 7, .minor = 31}, sizeof(struct fuse_init_out));
    case FUSE_GETATTR: return reply(0, &(struct fuse_attr_out){.attr = attributes(id)}, sizeof(struct fuse_attr_out));
    case FUSE_LOOKUP: return reply_entry(find(id, body));
    case FUSE_READLINK: return reply(0, nodes[id].target, strlen(nodes[id].target));
    case FUSE_MKNOD: return make(S_IFREG | 0644, body + sizeof(struct fuse_mknod_in), "");
    case FUSE_MKDIR: return make(S_IFDIR | 0755, body + sizeof(struct fuse_mkdir_in), "");
    case FUSE_SYMLINK: return make(S_IFLNK | 0777, body, body + strlen(body) + 1);
    case FUSE_UNLINK:
    case FUSE_RMDIR: nodes[find(id, body)].parent = 0; return reply(0, NULL, 0);
    case FUSE_RENAME: {
        unsigned long folder = ((struct fuse_rename_in *)body)->newdir;
        char *from = body + sizeof(struct fuse_rename_in), *to = from + strlen(from) + 1;
        struct node *moved = &nodes[find(id, from)];
        nodes[find(folder, to)].parent = 0;
        moved->parent = folder;
        strcpy(moved->name, to);
        return reply(0, NULL, 0);
    }
    case FUSE_FORGET:
    case FUSE_BATCH_FORGET: return;
    default: return reply(ENOSYS, NULL, 0);
    }
}

int main(int argc, char **argv) {
    char options[64];
    if (argc != 2) errx(2, "usage: fuse FOLDER");
    if ((device = open("/dev/fuse", O_RDWR)) < 0) err(1, "/dev/fuse");
    snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=0,group_id=0", device);
    if (mount("names", argv[1], "fuse", 0, options)) err(1, "mount");
    /* The child serves until the filesystem is unmounted. */
    if (daemon(0, 0)) err(1, "daemon");
    while (read(device, &request, sizeof request) > 0) serve(request.head.nodeid, request.body);
    return 0;
}

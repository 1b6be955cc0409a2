/* An io_uring with one request in flight at a time, so that entry 0 serves them all. */
#include <err.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct io_uring_params params;
static int ring;
static char *queues;
static struct io_uring_sqe *entries;

static void *map(size_t length, off_t offset) {
    void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, ring, offset);
    if (memory == MAP_FAILED) err(2, "mmap");
    return memory;
}

static unsigned *field(unsigned offset) { return (unsigned *)(queues + offset); }

static void open_ring(void) {
    ring = syscall(SYS_io_uring_setup, 1, &params);
    if (ring < 0) err(2, "io_uring_setup");
    queues = map(4096, IORING_OFF_SQ_RING);
    entries = map(sizeof *entries, IORING_OFF_SQES);
}

static int submit(struct io_uring_sqe request) {
    entries[0] = request;
    __atomic_add_fetch(field(params.sq_off.tail), 1, __ATOMIC_RELEASE);
    if (syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) < 0) err(2, "io_uring_enter");
    struct io_uring_cqe *completions = (struct io_uring_cqe *)field(params.cq_off.cqes);
    int result = completions[*field(params.cq_off.head) & *field(params.cq_off.ring_mask)].res;
    __atomic_add_fetch(field(params.cq_off.head), 1, __ATOMIC_RELEASE);
    return result;
}

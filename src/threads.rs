//! The threads that every stage runs on.

use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::{env, iter, thread};

use memmap2::MmapMut;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Terms nest as deeply as their source, and every traversal recurses, `Drop` included. Pages that are not
/// touched cost nothing but address space, and the readers refuse input that nests too deeply for this.
const FULL_STACK_BYTES: usize = 1 << 30;
const LEAST_STACK_BYTES: usize = 2 << 20;

struct Pool {
    threads: ThreadPool,
    stack_bytes: usize,
}

static POOL: LazyLock<Pool> = LazyLock::new(|| {
    let asked = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let count = asked.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let sizes = iter::successors(Some(FULL_STACK_BYTES), |size| Some(size / 2));
    // As much again is left for the heap.
    let fitting = sizes.take_while(|&size| size > LEAST_STACK_BYTES).find(|&size| has_room(2 * count, size));
    let stack_bytes = fitting.unwrap_or(LEAST_STACK_BYTES);
    let threads = ThreadPoolBuilder::new().num_threads(count).stack_size(stack_bytes).build();
    Pool { threads: threads.expect("the system refused to start a thread"), stack_bytes }
});

/// Whether the address space, which `ulimit -v` may cap, can take `count` more regions of this size.
fn has_room(count: usize, bytes: usize) -> bool {
    (0..count).map(|_| MmapMut::map_anon(bytes)).collect::<Result<Vec<_>, _>>().is_ok()
}

/// Runs `work`, and the parallel iterators inside it, on stacks deep enough for any accepted program.
/// `RAYON_NUM_THREADS` sets the number of threads.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    POOL.threads.install(work)
}

pub(crate) fn in_background(work: impl FnOnce() + Send + 'static) {
    POOL.threads.spawn(work);
}

/// The limit on nesting that the stacks allow, given the one that they allow at their full size.
pub(crate) fn depth_limit(full: usize) -> usize {
    full / (FULL_STACK_BYTES / POOL.stack_bytes)
}

/// What else would help an input that is too deep, as a clause that ends a sentence.
pub(crate) fn depth_advice() -> &'static str {
    match POOL.stack_bytes {
        FULL_STACK_BYTES => "",
        _ => ", or make room for deeper stacks: raise `ulimit -v`, or lower RAYON_NUM_THREADS",
    }
}

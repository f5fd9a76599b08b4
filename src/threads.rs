//! The threads that every stage runs on.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Terms nest as deeply as their source, and every traversal recurses, `Drop` included. Pages that are not
/// touched cost nothing, and the readers refuse input that nests too deeply for this.
const STACK_BYTES: usize = 1 << 30;

static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().expect("the system refused to start a thread")
});

/// Runs `work`, and the parallel iterators inside it, on stacks deep enough for any accepted program.
/// `RAYON_NUM_THREADS` sets the number of threads.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    POOL.install(work)
}

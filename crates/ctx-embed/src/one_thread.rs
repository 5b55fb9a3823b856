//! Keeps `rten-gemm` on one thread.
//!
//! It spreads every product over the current rayon pool, and starts the global pool if there is none. Our
//! products are too small to gain from that, so they run in a pool whose only worker is the caller.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;
use std::thread;

pub fn run<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    let outcome = if rayon::current_thread_index().is_none() {
        run_as_only_worker(job)
    } else {
        // A thread cannot work for two pools, so a stand-in works while this one sleeps.
        thread::spawn(|| run_as_only_worker(job)).join().flatten()
    };
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

/// Rayon's own `use_current_thread` would tie the thread to the pool for good.
fn run_as_only_worker<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> thread::Result<T> {
    let mut worker = None;
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .spawn_handler(|thread| {
            worker = Some(thread);
            Ok(())
        })
        .build()
        .expect("a pool that starts no thread cannot fail to");
    let (sender, receiver) = mpsc::sync_channel(1);
    pool.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(job)))));
    // The worker of a dropped pool returns once its jobs are done.
    drop(pool);
    worker.expect("the pool has one worker").run();
    receiver.recv().expect("the worker ran the job")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_job_runs_alone_on_the_calling_thread_and_leaves_it_free() {
        assert_eq!(
            run(|| (thread::current().id(), rayon::current_num_threads())),
            (thread::current().id(), 1)
        );
        assert_eq!(rayon::current_thread_index(), None);
    }

    #[test]
    fn a_worker_of_another_pool_can_call() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        assert_eq!(pool.install(|| (run(rayon::current_num_threads), rayon::current_num_threads())), (1, 3));
    }

    #[test]
    fn a_panic_reaches_the_caller() {
        assert!(catch_unwind(|| run(|| panic!("on purpose"))).is_err());
    }
}

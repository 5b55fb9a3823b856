//! Progress for the commands that are mostly too quick to need any.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use crate::out;

/// Nothing is drawn for work that is over sooner.
const PATIENCE: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

/// Takes the progress of indexing. The bar is cleared when this is dropped.
pub fn indexing() -> impl FnMut(u64, u64) {
    let (start, mut bar) = (Instant::now(), None);
    move |done, total| {
        if start.elapsed() > PATIENCE {
            bar.get_or_insert_with(|| out::progress("Indexing the code", total)).set_position(done);
        }
    }
}

/// Shows a spinner while work of unknown length runs. The work must print nothing.
pub fn spinning<T>(message: &'static str, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                let spinner = ProgressBar::new_spinner().with_message(message);
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    spinner.tick();
                }
                spinner.finish_and_clear();
            }
        });
        work()
    })
}

/// The same for work that first brings the index up to date, which takes seconds after a large clone or pull.
pub fn reading<T>(work: impl FnOnce() -> T) -> T {
    spinning("Reading the notes", work)
}

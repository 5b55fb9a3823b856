//! Progress, on stderr if that is a terminal, for work that is mostly too quick to need any.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Nothing is drawn for work that is over sooner.
const PATIENCE: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

pub const READING: &str = "Reading the notes";
pub const DOWNLOADING: &str = "Downloading the model";

/// What is being done, how much of it is, and how much there is in all.
type Stage = (&'static str, u64, u64);

/// Takes the progress of a stage whose length is known.
#[derive(Default)]
pub struct Meter(Mutex<Stage>);

impl Meter {
    pub fn set(&self, message: &'static str, done: u64, total: u64) {
        *self.0.lock().expect("no holder panics") = (message, done, total);
    }

    pub fn advance(&self, more: u64) {
        self.0.lock().expect("no holder panics").1 += more;
    }

    fn draw_until(&self, ended: &Receiver<()>, otherwise: &'static str) {
        let (mut wait, mut shown) = (PATIENCE, None::<ProgressBar>);
        while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
            let (stage, done, total) = *self.0.lock().expect("no holder panics");
            let (message, length) = if done < total { (stage, Some(total)) } else { (otherwise, None) };
            shown.take_if(|bar| bar.message() != message || bar.length().is_some() != length.is_some());
            shown.get_or_insert_with(|| bar(message, length.is_some())).update(|state| {
                length.inspect(|length| state.set_len(*length));
                state.set_pos(done);
            });
            wait = TICK;
        }
    }
}

fn bar(message: &'static str, has_length: bool) -> ProgressBar {
    let template = if has_length { "{msg} {wide_bar} {percent}% {eta}" } else { "{spinner} {msg}" };
    ProgressBar::no_length()
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_message(message)
        .with_finish(ProgressFinish::AndClear)
}

/// Shows a bar while the meter has a stage under way, and else a spinner. The work must print nothing.
pub fn metered<T>(message: &'static str, work: impl FnOnce(&Meter) -> T) -> T {
    let meter = &Meter::default();
    std::thread::scope(|scope| {
        let (_running, ended) = mpsc::channel();
        if std::io::stderr().is_terminal() {
            scope.spawn(move || meter.draw_until(&ended, message));
        }
        work(meter)
    })
}

/// The same for work of unknown length.
pub fn spinning<T>(message: &'static str, work: impl FnOnce() -> T) -> T {
    metered(message, |_| work())
}

/// For work that first brings the index up to date, which takes seconds after a large clone or pull.
pub fn reading<T>(work: impl FnOnce() -> T) -> T {
    spinning(READING, work)
}

/// For work that opens the code index.
pub fn indexing<T>(work: impl FnOnce(&mut dyn FnMut(u64, u64)) -> T) -> T {
    metered("Indexing", |meter| work(&mut |done, total| meter.set("Indexing the code", done, total)))
}

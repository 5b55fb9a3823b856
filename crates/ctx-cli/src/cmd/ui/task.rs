//! Work that runs beside the drawing thread.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::{Result, anyhow};
use crossterm::event::Event;
use ctx_core::{Time, Workspace};

/// What wakes the event loop.
pub enum Message {
    Input(Event),
    Finished,
    /// By a signal, or by the terminal going away.
    Ended,
}

#[derive(Clone)]
pub struct Context {
    pub workspace: Arc<Workspace>,
    pub wake: Sender<Message>,
}

impl Context {
    pub fn now(&self) -> Time {
        self.workspace.env.now()
    }
}

pub type Job<T> = Box<dyn FnOnce(&Workspace) -> Result<T> + Send>;

/// Runs one job at a time. Of those given meanwhile only the last is kept, so fast typing never builds a queue.
pub struct Task<T> {
    context: Context,
    running: Option<Receiver<Result<T>>>,
    waiting: Option<Job<T>>,
}

impl<T: Send + 'static> Task<T> {
    pub fn new(context: &Context) -> Self {
        Self { context: context.clone(), running: None, waiting: None }
    }

    pub fn start(&mut self, job: impl FnOnce(&Workspace) -> Result<T> + Send + 'static) {
        self.waiting = Some(Box::new(job));
        self.advance();
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }

    /// The result of the job that has just ended, if one has.
    pub fn finished(&mut self) -> Option<Result<T>> {
        let result = self.running.as_ref()?.try_recv().ok()?;
        self.running = None;
        self.advance();
        Some(result)
    }

    /// Blocks until the running job ends.
    pub fn wait(&mut self) -> Option<Result<T>> {
        let result = self.running.take()?.recv().ok();
        self.advance();
        result
    }

    fn advance(&mut self) {
        let Some(job) = self.waiting.take_if(|_| self.running.is_none()) else { return };
        let (sender, receiver) = mpsc::channel();
        let Context { workspace, wake } = self.context.clone();
        self.running = Some(receiver);
        std::thread::spawn(move || {
            let result = panic::catch_unwind(AssertUnwindSafe(|| job(&Workspace::clone(&workspace))))
                .unwrap_or_else(|panic| {
                    let message = panic.downcast_ref::<String>().map(String::as_str);
                    Err(anyhow!(
                        "ctx has a bug: {}",
                        message.or(panic.downcast_ref().copied()).unwrap_or("a panic")
                    ))
                });
            // No one is listening once the user has quit.
            let _ = sender.send(result);
            let _ = wake.send(Message::Finished);
        });
    }
}

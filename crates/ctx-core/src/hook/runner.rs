//! Runs a hook so that, whatever goes wrong, it ends in time with valid output or none.

use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::visit::Visit;
use super::{Handler, Hook, tool};
use crate::Env;
use crate::base::host::Host;
use crate::base::project::NewerStore;
use crate::capture::host::{Payload, Reply};
use crate::store::faults;

const DEADLINE: Duration = Duration::from_millis(900);
const PAYLOAD_LIMIT: u64 = 32 << 20;

/// The reply so far. What was said before a fault or the deadline is still delivered.
#[derive(Default)]
pub struct Staged {
    pub host: Host,
    pub event_name: String,
    pub reply: Reply,
}

#[derive(Clone, Default)]
pub struct SharedReply(Arc<Mutex<Staged>>);

impl SharedReply {
    pub fn lock(&self) -> MutexGuard<'_, Staged> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Runs the hook and gives what is to be printed to `finish`, which ends the process. At the deadline a second thread
/// calls it instead, whatever the first is doing.
pub fn run(handler: Handler, env: Env, args: &[String], input: impl Read, finish: fn(&str) -> !) -> ! {
    let (started, stage) = (Instant::now(), SharedReply::default());
    panic::set_hook(Box::new(|_| {}));
    let watch = {
        let (env, stage) = (env.clone(), stage.clone());
        move || {
            std::thread::sleep(DEADLINE);
            let late = anyhow!("stopped after {DEADLINE:?}, so as not to hold up the agent");
            conclude(handler, &env, &stage, Err(late), finish)
        }
    };
    let watching = std::thread::Builder::new().spawn(watch).context("cannot start a thread");
    let result = watching.and_then(|_| guarded(|| serve(handler, &env, args, input, stage.clone(), started)));
    conclude(handler, &env, &stage, result, finish)
}

/// The stage stays locked until the process has ended, so only one thread prints.
fn conclude(
    handler: Handler,
    env: &Env,
    stage: &SharedReply,
    result: Result<()>,
    finish: fn(&str) -> !,
) -> ! {
    let mut staged = stage.lock();
    let reply = guarded(|| {
        if let Err(error) = result {
            let is_logged = !error.is::<NewerStore>() && faults::log(env, handler.hook, &error).is_ok();
            if handler.hook == Hook::SessionStart {
                let notice = if is_logged {
                    faults::announce(env)
                } else {
                    Some(format!("nothing is being saved: {error:#}"))
                };
                staged.reply.notices.extend(notice);
            }
        }
        let event_name = if staged.event_name.is_empty() { handler.event_name } else { &staged.event_name };
        Ok(staged.reply.render(staged.host, event_name))
    });
    finish(&reply.unwrap_or_default())
}

/// Turns a panic into an error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(anyhow!("internal error: {}", message.unwrap_or("a panic")))
    })
}

fn serve(
    handler: Handler,
    env: &Env,
    args: &[String],
    input: impl Read,
    stage: SharedReply,
    started: Instant,
) -> Result<()> {
    let mut bytes = Vec::with_capacity(16 << 10);
    input.take(PAYLOAD_LIMIT + 1).read_to_end(&mut bytes).context("cannot read the payload")?;
    ensure!(bytes.len() as u64 <= PAYLOAD_LIMIT, "the payload is over the limit of 32 MB");
    let host = match args {
        [] => Host::default(),
        [flag, host] if flag == "--host" => host.parse()?,
        [flag] if flag.starts_with("--host=") => flag["--host=".len()..].parse()?,
        _ => bail!("unknown arguments `{}`; a hook takes only --host NAME", args.join(" ")),
    };
    let json = String::from_utf8_lossy(&bytes);
    let payload = match Payload::received(env, host, json.trim_start_matches('\u{feff}')) {
        Err(_) if env.off => None,
        payload => payload?,
    };
    let Some(payload) = payload else { return Ok(()) };
    let (host, event_name) = (payload.host, payload.event_name.clone().unwrap_or_default());
    // Permissions hold also where ctx is off, as they do in agents that keep them in their settings.
    let reply = if handler.hook == Hook::PreTool { tool::permit(&payload) } else { Reply::default() };
    let is_answered = event_name == "PermissionRequest";
    *stage.lock() = Staged { host, event_name, reply };
    if is_answered {
        return Ok(());
    }
    let Some(mut visit) = Visit::open(handler.hook, env, payload, stage, started)? else { return Ok(()) };
    let handled = guarded(|| (handler.handle)(&mut visit));
    visit.conversation.save().and(handled)
}

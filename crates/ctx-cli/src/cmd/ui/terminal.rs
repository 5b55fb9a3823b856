//! The event loop, and the terminal, which is given back as it was found however the loop ends.

use std::fs::File;
use std::io::BufWriter;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{panic, thread};

use anyhow::{Context as _, Result, ensure};
use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use crossterm::{cursor, execute, terminal};
use ctx_core::Workspace;
use ctx_core::base::scope;
use ctx_core::view::pack::Request;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::style::Color;
use signal_hook::consts::{SIGINT, SIGSTOP, SIGTERM};
use signal_hook::iterator::Signals;

use super::app::App;
use super::task::{Context, Message};

/// How often the spinner turns. With nothing under way, the loop sleeps until something happens.
const TICK: Duration = Duration::from_millis(100);

/// Runs the interface until the user leaves it, perhaps with a pack to print.
pub fn run(workspace: &Workspace, start: impl FnOnce(&Context) -> App) -> Result<Option<Request>> {
    ensure!(
        std::env::var_os("TERM").is_none_or(|term| term != "dumb"),
        "this terminal cannot draw a full screen (TERM is dumb); use `ctx status`, `ctx query` or `ctx pack`"
    );
    // An agent may run `ctx pack` unasked, and could otherwise accept a proposal from the editor's next tab.
    ensure!(
        !scope::is_agent(&workspace.env),
        "the full-screen interface is for the user; run it in a terminal of your own"
    );
    let tty = File::options().write(true).open("/dev/tty").context("cannot open the terminal")?;
    let (sender, messages) = mpsc::channel();
    let _hook = PanicHook::install(tty.try_clone()?);
    let screen = Screen(tty);
    screen.take()?;
    listen(&sender)?;
    let mut app = start(&Context { workspace: Arc::new(workspace.clone()), wake: sender });
    let looped = event_loop(&screen, &mut app, &messages);
    drop(screen);
    let request = app.finish()?;
    looped.map(|()| request)
}

fn event_loop(screen: &Screen, app: &mut App, messages: &Receiver<Message>) -> Result<()> {
    let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let open = || {
        anyhow::Ok(Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(
            1 << 16,
            screen.0.try_clone()?,
        )))?)
    };
    let mut terminal = open()?;
    while !app.is_leaving() {
        app.update();
        terminal.draw(|frame| {
            app.draw(frame);
            for cell in frame.buffer_mut().content.iter_mut().filter(|_| !has_colour) {
                cell.set_fg(Color::Reset).set_bg(Color::Reset);
            }
        })?;
        let first = if app.is_busy() { messages.recv_timeout(TICK).ok() } else { messages.recv().ok() };
        // Keys that came together cost one frame.
        for message in first.into_iter().chain(messages.try_iter()) {
            match message {
                Message::Input(Event::Key(key))
                    if (key.code, key.modifiers) == (KeyCode::Char('z'), KeyModifiers::CONTROL) =>
                {
                    give_back(&screen.0);
                    signal_hook::low_level::raise(SIGSTOP)?;
                    screen.take()?;
                    terminal = open()?;
                }
                Message::Input(event) => app.handle(&event),
                Message::Finished => {}
                Message::Ended => return Ok(()),
            }
            if app.is_leaving() {
                break;
            }
        }
    }
    Ok(())
}

fn listen(sender: &Sender<Message>) -> Result<()> {
    let (keys, ends) = (sender.clone(), sender.clone());
    thread::spawn(move || {
        while event::read().is_ok_and(|event| keys.send(Message::Input(event)).is_ok()) {}
        keys.send(Message::Ended)
    });
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    // Once the interface has closed, they do what they would have done.
    thread::spawn(move || {
        for signal in signals.forever().filter(|_| ends.send(Message::Ended).is_err()) {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

struct Screen(File);

impl Screen {
    fn take(&self) -> Result<()> {
        terminal::enable_raw_mode().context("cannot control the terminal")?;
        let clear = terminal::Clear(terminal::ClearType::All);
        Ok(execute!(
            &self.0,
            terminal::EnterAlternateScreen,
            clear,
            event::EnableBracketedPaste,
            event::EnableFocusChange
        )?)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back(&self.0);
    }
}

/// Only once: leaving the alternate screen again would move the cursor back over a panic's message.
fn give_back(mut tty: &File) {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        let _ = execute!(
            tty,
            event::DisableFocusChange,
            event::DisableBracketedPaste,
            // After a resize, tmux would otherwise carry some of it over.
            terminal::Clear(terminal::ClearType::All),
            terminal::LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}

/// A panic while drawing is printed on the restored screen. One in a task is shown as that task's error instead.
struct PanicHook;

impl PanicHook {
    fn install(tty: File) -> Self {
        let (usual, drawing) = (panic::take_hook(), thread::current().id());
        panic::set_hook(Box::new(move |panic| {
            if thread::current().id() == drawing {
                give_back(&tty);
                usual(panic);
            }
        }));
        Self
    }
}

impl Drop for PanicHook {
    fn drop(&mut self) {
        if !thread::panicking() {
            drop(panic::take_hook());
        }
    }
}
